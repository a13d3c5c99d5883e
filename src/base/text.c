#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct text *text, size_t more) {
    if (text->exhausted)
        return false;
    if (text->length + more < text->capacity)
        return true;
    size_t capacity = 2 * (text->length + more) + 64;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->exhausted = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_add_bytes(struct text *text, const char *bytes, size_t count) {
    if (!make_room(text, count))
        return;
    memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int count = vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (count < 0 || !make_room(text, (size_t)count))
        return;
    va_start(values, format);
    vsnprintf(text->data + text->length, (size_t)count + 1, format, values);
    va_end(values);
    text->length += (size_t)count;
}

void text_repeat(struct text *text, const char *string, int times) {
    for (int i = 0; i < times; i++)
        text_add(text, string);
}

int utf8_length(const char *string) {
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

void text_add_visible(struct text *text, const char *string) {
    while (*string) {
        unsigned char first = (unsigned char)*string;
        int length = utf8_length(string);
        bool high_control = length == 2 && first == 0xc2 && (unsigned char)string[1] < 0xa0;
        if (length == 0 || first < ' ' || first == 0x7f || high_control) {
            text_format(text, "\\x%02x", first);
            length = 1;
        } else {
            text_add_bytes(text, string, (size_t)length);
        }
        string += length;
    }
}

static int width_of(const char *bytes, size_t count) {
    int width = 0;
    bool in_colour = false;
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\033' || in_colour)
            in_colour = bytes[i] != 'm';
        else
            width += (bytes[i] & 0xc0) != 0x80;
    }
    return width;
}

int screen_width(const char *string) {
    return width_of(string, strlen(string));
}

int text_line_width(const struct text *text) {
    size_t start = text->length;
    while (start > 0 && text->data[start - 1] != '\n')
        start--;
    return screen_width(text_string(text) + start);
}

void text_add_wrapped(struct text *text, const char *string, int indent) {
    struct text visible = {0};
    text_add_visible(&visible, string);
    for (const char *word = text_string(&visible); *word;) {
        size_t length = strcspn(word, " ");
        int used = text_line_width(text);
        if (used > indent && used + width_of(word, length) > SCREEN_COLUMNS) {
            text_end_line(text);
            text_repeat(text, " ", indent);
        }
        length += word[length] == ' ';
        text_add_bytes(text, word, length);
        word += length;
    }
    text_end_line(text);
    text->exhausted |= visible.exhausted;
    text_free(&visible);
}

void text_pad_to(struct text *text, int column) {
    text_add(text, " ");
    text_repeat(text, " ", column - text_line_width(text));
}

void text_end_line(struct text *text) {
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
    text_add(text, "\n");
}

const char *text_string(const struct text *text) {
    return text->data ? text->data : "";
}

void text_free(struct text *text) {
    free(text->data);
    *text = (struct text){0};
}

void copy_string(char *to, size_t capacity, const char *from) {
    size_t length = strnlen(from, capacity - 1);
    memcpy(to, from, length);
    to[length] = '\0';
}
