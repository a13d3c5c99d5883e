#include "cli/help.h"

#include "base/label.h"

enum {
    DESCRIPTION_COLUMN = 25
};

void help_add_entry(struct text *text, const char *term, const char *description) {
    text_format(text, "  %s ", term);
    text_pad_to(text, DESCRIPTION_COLUMN);
    text_add_wrapped(text, description, DESCRIPTION_COLUMN);
}

static void add_option(struct text *text, const struct option_row *row) {
    struct text description = {0};
    option_describe(row, &description);
    struct label letter = row->letter ? label_format("-%c, ", row->letter) : label_format("%s", "");
    struct label term =
        label_format("%s--%s %s%s", letter.text, row->name,
                     row->placeholder ? row->placeholder : "", row->list ? ",.." : "");
    help_add_entry(text, term.text, text_string(&description));
    text_free(&description);

    for (int i = 0; option_explains_choices(row) && row->choice(i).name; i++)
        help_add_entry(text, label_format("    %s", row->choice(i).name).text, row->choice(i).help);
}

void help_add_options(struct text *text, option_list rows) {
    for (; rows && *rows; rows++)
        add_option(text, *rows);
}
