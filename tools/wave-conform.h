// The subcommands of wave-conform. Each is a `main`, whose argv[0] is the subcommand's name.
#ifndef TOOLS_WAVE_CONFORM_H
#define TOOLS_WAVE_CONFORM_H

int golden_main(int argc, char **argv);
int fuzz_main(int argc, char **argv);

#endif
