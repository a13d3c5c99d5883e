#include "report/print.h"

#include "base/file.h"
#include "report/canvas.h"
#include "report/csv.h"
#include "report/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *nonempty_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Read from the variables, not through setlocale: numbers must keep their decimal point, and a
 * UTF-8 terminal is still one where the host lacks the locale's files. */
static bool locale_is_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (int i = 0; i < LENGTH_OF(variables); i++) {
        const char *locale = nonempty_variable(variables[i]);
        if (locale)
            return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
    }
    return false;
}

bool is_capable_terminal(int descriptor) {
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(terminal && strcmp(terminal, "dumb") == 0);
}

struct canvas canvas_for(int descriptor, enum colour_use colour) {
    bool welcome = is_capable_terminal(descriptor) && !nonempty_variable("NO_COLOR");
    return (struct canvas){.unicode = locale_is_utf8(),
                           .colour = colour == COLOUR_ALWAYS || (colour == COLOUR_AUTO && welcome)};
}

bool print_text(struct text *text, struct failure *failure) {
    bool printed = false;
    if (text->exhausted)
        failure_set(failure, &cause_out_of_memory, "no memory to lay out the results");
    else if (!file_write(STDOUT_FILENO, text->data, (int64_t)text->length))
        failure_set(failure, &cause_write_failed, "cannot write to standard output: %s",
                    strerror(errno));
    else
        printed = true;
    text_free(text);
    return printed;
}

static void add_notice(struct canvas *canvas, enum ink ink, const char *kind, const char *message) {
    canvas_write(canvas, ink, kind);
    text_add(&canvas->text, " ");
    text_add_visible(&canvas->text, message);
    text_add(&canvas->text, "\n");
}

static void add_failure(struct canvas *canvas, const struct failure *failure) {
    if (failure->cause)
        add_notice(canvas, INK_BAD, "cudakit:", failure->message);
    if (failure->fix[0])
        add_notice(canvas, INK_BOLD, "Fix:", failure->fix);
}

static bool both_streams_go_to_one_place(void) {
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

void print_report(struct report *report, enum format format, enum colour_use colour) {
    struct canvas results = canvas_for(STDOUT_FILENO, colour);
    if (format == FORMAT_JSON)
        json_write(report, isatty(STDOUT_FILENO), &results.text);
    else if (format == FORMAT_CSV)
        csv_write(report, &results.text);
    else if (report->draw)
        report->draw(report, &results);
    struct failure unprinted = {0};
    print_text(&results.text, &unprinted);

    struct canvas notices = canvas_for(STDERR_FILENO, colour);
    for (int i = 0; i < report->warning_count; i++)
        add_notice(&notices, INK_DOUBTFUL, "cudakit: warning:", report->warnings[i]);
    if (!(format == FORMAT_TABLE && report->draws_failure && both_streams_go_to_one_place()))
        add_failure(&notices, &report->failure);
    add_failure(&notices, &unprinted);
    file_write(STDERR_FILENO, notices.text.data, (int64_t)notices.text.length);
    text_free(&notices.text);
    failure_keep_gravest(&report->failure, &unprinted);
}
