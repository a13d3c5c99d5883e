/* What --help and --version print. */
#ifndef COMMANDS_USAGE_H
#define COMMANDS_USAGE_H

#include "commands/command.h"

/* The help of one command, or with NULL of the whole program. */
void usage_write(const struct command *command, struct text *text);

void version_write(struct text *text);

#endif
