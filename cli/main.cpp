#include "cli/program.h"

int main(int argc, char** argv) { return warpenc::cli::run_program(argc, argv); }
