/* Getting the device that the command line asks for, and describing the machine in a report. */
#ifndef COMMANDS_MACHINE_H
#define COMMANDS_MACHINE_H

#include "commands/command.h"
#include "diagnose/rules.h"

/* Opens the device of --device, of $CUDAKIT_DEVICE, or GPU 0, and names it in the report. If there
 * is no usable GPU, the failure is the diagnosis. */
bool open_chosen_device(const struct arguments *arguments, struct report *report,
                        struct device *device, struct failure *failure);

void report_device(struct report *report, const struct device_facts *facts);
void report_software(struct report *report, const struct findings *findings);

/* Lists what a diagnosis rests on. */
void report_evidence(struct report *report, const struct findings *findings);

#endif
