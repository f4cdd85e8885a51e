#include "support/support.h"

Test(pitfalls, of_formats_coordinates_and_storage) {
  test_shell_ok("/usr/bin/python3 -B '%s/tests/formats/pitfalls.py' .", SKW_SOURCE_DIR);
}
