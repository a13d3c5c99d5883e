/* A growing string. Running out of memory is remembered, so a writer checks once, at the end. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/failure.h"

#include <stddef.h>

enum {
    SCREEN_COLUMNS = 80
};

struct text {
    char *data;
    size_t length, capacity;
    bool exhausted;
};

void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add(struct text *text, const char *string);
PRINTF_LIKE(2) void text_format(struct text *text, const char *format, ...);
void text_repeat(struct text *text, const char *string, int times);

/* Adds a string from outside (a file name, say) with control characters and invalid UTF-8 spelled
 * out as \xNN, so that it cannot steer a terminal. */
void text_add_visible(struct text *text, const char *string);

/* Adds visible words to the current line, continuing on lines indented by `indent` so as to fit
 * the screen, and ends the line. */
void text_add_wrapped(struct text *text, const char *string, int indent);

int text_line_width(const struct text *text);

/* Adds spaces, at least one, until the current line is `column` wide. */
void text_pad_to(struct text *text, int column);

/* Drops the current line's trailing spaces and ends it. */
void text_end_line(struct text *text);

const char *text_string(const struct text *text);
void text_free(struct text *text);

/* The bytes in the character that starts `string`, or 0 if that is not valid UTF-8. */
int utf8_length(const char *string);

/* The columns that a string takes: one a character, none for a colour sequence. */
int screen_width(const char *string);

/* snprintf's truncating copy. */
void copy_string(char *to, size_t capacity, const char *from);

#endif
