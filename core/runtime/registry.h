/* Loadable modules. One of a given kind is a file skyweft-<kind>-<name>.so that exports a table
 * named skyweft_<kind>, whose first field is its uint32_t ABI number.
 *
 * They are sought in the folders of SKYWEFT_PLUGIN_PATH, then in those installed with the library;
 * never in the current directory unless the path names it. A module stays until the process ends.
 */
#ifndef SKW_RUNTIME_REGISTRY_H
#define SKW_RUNTIME_REGISTRY_H

#include "skyweft/types.h"

enum { SKW_MAX_MODULES = 32, SKW_MODULE_NAME_SIZE = 48 };

typedef struct skw_module_names {
  size_t count;
  char names[SKW_MAX_MODULES][SKW_MODULE_NAME_SIZE];
} skw_module_names;

/* Keeps the names sorted and distinct. */
void skw_module_names_add(skw_module_names *found, const char *name, size_t length);

/* The installed modules of a kind, sorted. Loads nothing. */
void skw_module_list(const char *kind, skw_module_names *found);

/* Fails with SKW_ERROR_UNSUPPORTED and the true reason: not installed, a missing library, no table,
 * or a foreign ABI. Safe from any thread. */
skw_status skw_module_load(const char *kind, const char *name, uint32_t abi, const void **table);

#endif
