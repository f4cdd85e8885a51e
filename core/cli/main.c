#include "cli/commands.h"

int main(int argc, char **argv) {
  return skw_command_main(argc, argv);
}
