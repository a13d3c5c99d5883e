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

/* One line's part for the first columns, or for the added ones; the header's if `row` is NULL. */
static void write_columns(const struct report *report, const void *row, bool added,
                          struct text *text) {
    for (int i = 0; i < report->column_count; i++) {
        const struct column *column = report->columns[i];
        if (column->table_only || column->added != added)
            continue;
        text_add(text, added ? "," : "");
        write_cell(text, row ? column_cell(column, row)
                             : (struct cell){.kind = CELL_TEXT, .text = column->key});
        text_add(text, added ? "" : ",");
    }
}

void csv_write(const struct report *report, struct text *text) {
    if (report->column_count == 0)
        return;
    write_columns(report, NULL, false, text);
    text_add(text, "host,device_name,driver");
    write_columns(report, NULL, true, text);
    text_add(text, "\n");

    for (int64_t row = 0; row < report->row_count; row++) {
        write_columns(report, report_row(report, row), false, text);
        /* A report on several GPUs names one in each row. */
        struct cell name = report_cell(report, row, "name");
        write_text(text, report->host);
        text_add(text, ",");
        write_text(text, name.kind == CELL_TEXT ? name.text : report->device.name);
        text_add(text, ",");
        write_text(text, report->software.driver);
        write_columns(report, report_row(report, row), true, text);
        text_add(text, "\n");
    }
}
