/* The way out: results to stdout in one write, warnings and the error to stderr. */
#ifndef REPORT_PRINT_H
#define REPORT_PRINT_H

#include "report/report.h"

enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum colour_use {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
};

/* An empty canvas with what the locale and the terminal behind `descriptor` can show. */
struct canvas canvas_for(int descriptor, enum colour_use colour);

/* Whether `descriptor` is a terminal that understands escape sequences. */
bool is_capable_terminal(int descriptor);

/* Writes and frees the text. */
bool print_text(struct text *text, struct failure *failure);

/* A failure to write becomes part of the report, and so of the exit status. */
void print_report(struct report *report, enum format format, enum colour_use colour);

#endif
