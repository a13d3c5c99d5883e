#include "report/csv.h"

#include <string.h>

static void write_text(struct text *text, const char *string) {
    bool quoted = strpbrk(string, ",\"\r\n") != NULL;
    if (quoted)
        text_add(text, "\"");
    /* An apostrophe keeps a spreadsheet from running the text as a formula. */
    if (*string && strchr("=+-@\t\r", *string))
        text_add(text, "'");
    while (*string) {
        int length = utf8_length(string);
        bool control = (unsigned char)*string < ' ' && !strchr("\t\r\n", *string);
        if (length == 0 || control)
            text_format(text, "\\x%02x", (unsigned char)*string);
        else if (*string == '"')
            text_add(text, "\"\"");
        else
            text_add_bytes(text, string, (size_t)length);
        string += length ? length : 1;
    }
    if (quoted)
        text_add(text, "\"");
}

static void write_cell(struct text *text, struct cell cell) {
    switch (cell.kind) {
    case CELL_NULL:
        break;
    case CELL_INTEGER:
    case CELL_UNSIGNED:
        text_add(text, cell_label(cell, UNIT_NONE).text);
        break;
    case CELL_REAL:
        text_add(text, label_exact(cell.real).text);
        break;
    case CELL_FLAG:
        text_add(text, cell.flag ? "true" : "false");
        break;
    case CELL_SHAPE:
        text_add(text, label_shape(cell.shape).text);
        break;
    case CELL_TEXT:
        write_text(text, cell.text);
        break;
    }
}

void csv_write(const struct report *report, struct text *text) {
    if (report->column_count == 0)
        return;
    for (int i = 0; i < report->column_count; i++)
        if (!report->columns[i]->table_only)
            text_format(text, "%s,", report->columns[i]->key);
    text_add(text, "host,device_name,driver\n");

    for (int64_t row = 0; row < report->row_count; row++) {
        for (int i = 0; i < report->column_count; i++) {
            if (!report->columns[i]->table_only) {
                write_cell(text, column_cell(report->columns[i], report_row(report, row)));
                text_add(text, ",");
            }
        }
        /* A report on several GPUs names one in each row. */
        struct cell name = report_cell(report, row, "name");
        write_text(text, report->host);
        text_add(text, ",");
        write_text(text, name.kind == CELL_TEXT ? name.text : report->device.name);
        text_add(text, ",");
        write_text(text, report->software.driver);
        text_add(text, "\n");
    }
}
