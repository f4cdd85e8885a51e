/* The commands in README.md and docs/.
 *
 * The `sh` blocks of a page run in order, as one script, in an empty folder that has links named
 * `build` and `plugins`. A block that cannot run in a test is fenced as `sh no-run`: bash checks
 * its syntax, and the real parser checks each skyweft command in it. */
#include <glob.h>
#include <regex.h>

#include "cli/commands.h"
#include "flags/job_flags.h"
#include "support/support.h"

enum { MOST_WORDS = 256, ROOM_FOR_ANY_SETTINGS = 1 << 20 };

/* One machine stands in for a cluster. Open MPI leaks. */
static const char for_mpirun[] =
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
    "OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 "
    "OMPI_MCA_plm_rsh_agent=false ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0";

static bool matches(const char *text, const char *pattern) {
  regex_t compiled;
  cr_assert_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
  const bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

typedef struct examples {
  const char *run, *no_run;
} examples;

static skw_status gather(const char *page, examples *found) {
  *found = (examples){"", ""};
  const char *other = "", **block = NULL;
  char *rest = test_format("%s", page);
  for (const char *line = NULL; (line = strsep(&rest, "\n"));) {
    const bool fence = matches(line, "^ *```");
    if (block && fence)
      block = NULL;
    else if (block)
      *block = test_format("%s%s\n", *block, line);
    else if (matches(line, "^ *```sh$"))
      block = &found->run;
    else if (matches(line, "^ *```sh no-run$"))
      block = &found->no_run;
    else if (matches(line, "^ *```(sh|bash|console)") ||
             matches(line, "^    +(\\./dev|skyweft|mpirun|cmake|pip) |^    +(build|bench)/"))
      return skw_fail(SKW_ERROR_ARGUMENT, "fence commands as `sh` or `sh no-run`: %s", line);
    else if (fence)
      block = &other;
  }
  return SKW_OK;
}

static skw_status parse_command(skw_words words) {
  const char *operands[MOST_WORDS];
  const skw_command *command = words.left > 0 ? skw_find_subcommand(*words.next) : NULL;
  if (command)
    skw_words_take(&words);
  if (skw_options_want_help(words))
    return SKW_OK;
  if (command)
    return skw_options_parse(command->table, words, test_allocate(ROOM_FOR_ANY_SETTINGS, 1),
                             operands, MOST_WORDS, NULL);
  skw_job_settings settings = skw_job_settings_defaults();
  const skw_status status =
      skw_options_parse(&skw_job_flags, words, &settings, operands, MOST_WORDS, NULL);
  skw_job_settings_release(&settings);
  return status;
}

/* The value of a word, as near as can be told without running anything. */
static const char *value_of(const char *word) {
  if (strchr(word, '$'))
    return "1";
  word += strspn(word, "'\"");
  return test_format("%.*s", (int)strcspn(word, "'\";)"), word);
}

static skw_status parse_line(char *line) {
  const char *words[MOST_WORDS];
  int count = -1; /* while not in a skyweft command */
  for (char *word = strtok(line, " "); word && *word != '#'; word = strtok(NULL, " ")) {
    const bool is_operator = matches(word, "^([|&;<>]|2>)");
    if (count >= 0 && !is_operator) {
      cr_assert_lt(count, MOST_WORDS);
      words[count++] = value_of(word);
    }
    if (count >= 0 && (is_operator || matches(word, ";$"))) {
      SKW_TRY(parse_command((skw_words){words, count}));
      count = -1;
    } else if (count < 0 && matches(word, "(^|\\(|bin/)skyweft\"?$")) {
      count = 0;
    }
  }
  return count < 0 ? SKW_OK : parse_command((skw_words){words, count});
}

static skw_status parse_script(const char *script) {
  char *rest = test_format("%s", script);
  for (char *joint = NULL; (joint = strstr(rest, "\\\n"));)
    joint[0] = joint[1] = ' ';
  for (char *line = NULL; (line = strsep(&rest, "\n"));)
    SKW_TRY(parse_line(line));
  return SKW_OK;
}

static skw_status run_script(const char *script, const char *bash_flags) {
  if (!*script)
    return SKW_OK;
  test_write_file("script", script);
  const test_result result = test_shell(
      "cd \"$(mktemp -d \"$PWD/page-XXXXXX\")\" && ln -s '%s' build && "
      "ln -s '%s/plugins' . && HOME=$PWD SKYWEFT_BACKEND=cpu %s bash %s ../script",
      SKW_BUILD_DIR, SKW_SOURCE_DIR, strstr(script, "mpirun") ? for_mpirun : "", bash_flags);
  if (result.status == 0)
    return SKW_OK;
  const size_t length = strlen(result.err), shown = 600;
  return skw_fail(SKW_ERROR_ARGUMENT, "%s", result.err + (length > shown ? length - shown : 0));
}

static skw_status check_page(const char *page) {
  examples found;
  SKW_TRY(gather(page, &found));
  SKW_TRY(run_script(found.no_run, "-n"));
  SKW_TRY(parse_script(found.no_run));
  return run_script(found.run, "-ex -o pipefail");
}

Test(examples, those_of_every_page_work) {
  glob_t pages;
  cr_assert_eq(glob(SKW_SOURCE_DIR "/{*,docs/*,docs/dev/*}.md", GLOB_BRACE, NULL, &pages), 0);
  for (char **path = pages.gl_pathv; *path; path++) {
    const skw_status status = check_page(test_read_file(*path, NULL));
    cr_expect_eq(status, SKW_OK, "%s: %s", *path, skw_last_error());
  }
  globfree(&pages);
  test_shell_ok("test -s page-*/line-cube-image.fits");
}

Test(examples, wrong_ones_are_caught) {
  static const char *const cases[][2] = {
      {"```sh\nskyweft info none.ms\ntrue\n```", "none.ms"},
      {"```sh no-run\nif true; then\n```", "syntax error"},
      {"```sh no-run\nsrun skyweft -j $CORES \\\n  -nitre 5 a.ms\n```", "did you mean -niter?"},
      {"```sh no-run\nskyweft devices | cat; bin/skyweft simulate -feeds odd a\n```", "'odd'"},
      {"```bash\ntrue\n```", "fence commands"},
      {"\n    skyweft a.ms\n", "fence commands"}};
  for (size_t i = 0; i < SKW_COUNT(cases); i++)
    ASSERT_FAILS(check_page(cases[i][0]), SKW_ERROR_ARGUMENT, cases[i][1]);
  ASSERT_OK(check_page("```sh no-run\nskyweft -scale '3asec' a.ms | tail -n 1 # -x\n```"));
}
