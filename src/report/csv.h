#ifndef REPORT_CSV_H
#define REPORT_CSV_H

#include "report/report.h"

/* A header and the rows, each followed by the machine that it came from. */
void csv_write(const struct report *report, struct text *text);

#endif
