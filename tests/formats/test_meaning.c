#include "support/support.h"

Test(meaning, of_the_fields_of_uvfits_and_uvh5) {
  test_shell_ok("/usr/bin/python3 -B '%s/tests/formats/meaning.py' .", SKW_SOURCE_DIR);
}
