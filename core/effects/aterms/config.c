#include "effects/aterms/config.h"

#include <string.h>
#include <strings.h>

#include "io/lines.h"
#include "runtime/error.h"

enum { MOST_KEYS = 256 };

/* A key and its values, as consecutive strings in the configuration's words. */
typedef struct entry {
  size_t start, value_count;
  bool used;
} entry;

typedef struct parser {
  const char *path;
  skw_aterm_config *config;
  entry entries[MOST_KEYS];
  size_t count;
  bool in_list;
} parser;

static const char *next_word(const char *word) {
  return word + strlen(word) + 1;
}

static void add_word(parser *p, const char *word, size_t length) {
  skw_text_append(&p->config->words, word, length);
  skw_text_append(&p->config->words, "", 1);
}

/* The entry of `name` followed by `suffix`, or NULL. */
static entry *find(parser *p, const char *name, const char *suffix) {
  for (entry *e = p->entries; e < p->entries + p->count; e++) {
    const char *key = p->config->words.chars + e->start;
    if (strncasecmp(key, name, strlen(name)) == 0 && strcasecmp(key + strlen(name), suffix) == 0)
      return e;
  }
  return NULL;
}

static const char *take_values(const parser *p, entry *e) {
  e->used = true;
  return next_word(p->config->words.chars + e->start);
}

static skw_status read_values(parser *p, const char *at) {
  while (*(at += strspn(at, " \t,")) && *at != '#') {
    if (*at == '[' || *at == ']') {
      if (p->in_list == (*at == '['))
        return skw_fail(SKW_ERROR_INPUT, "a '%c' is out of place", *at);
      p->in_list = *at++ == '[';
      continue;
    }
    const bool quoted = *at == '"' || *at == '\'';
    const char *end = quoted ? strchr(at + 1, *at) : at + strcspn(at, " \t,[]");
    if (!end)
      return skw_fail(SKW_ERROR_INPUT, "a quote is not closed");
    add_word(p, at + quoted, (size_t)(end - at) - quoted);
    p->entries[p->count - 1].value_count++;
    at = end + quoted;
  }
  return skw_text_status(&p->config->words);
}

static skw_status read_line(parser *p, const char *line) {
  if (*line == '#')
    return SKW_OK;
  const size_t length = strcspn(line, " \t=[],#\"'");
  const char *sign = line + length + strspn(line + length, " \t");
  if (p->in_list)
    return *sign == '=' ? skw_fail(SKW_ERROR_INPUT, "the list before this line lacks its ']'")
                        : read_values(p, line);
  if (length == 0 || *sign != '=')
    return skw_fail(SKW_ERROR_INPUT, "expected 'key = value', or a comment after '#'");
  if (p->count == MOST_KEYS)
    return skw_fail(SKW_ERROR_INPUT, "there are more than %d keys", MOST_KEYS);
  const size_t start = p->config->words.length;
  add_word(p, line, length);
  SKW_TRY(skw_text_status(&p->config->words));
  if (find(p, p->config->words.chars + start, ""))
    return skw_fail(SKW_ERROR_INPUT, "%s is given twice", p->config->words.chars + start);
  p->entries[p->count++] = (entry){.start = start};
  return read_values(p, sign + 1);
}

static skw_status read_lines(parser *p, skw_lines *lines) {
  for (const char *line = NULL; (line = skw_lines_next(lines));)
    SKW_TRY(skw_lines_blame(lines, read_line(p, line)));
  return p->in_list ? skw_fail(SKW_ERROR_INPUT, "%s: the last list lacks its ']'", p->path)
                    : SKW_OK;
}

static skw_status add_term(parser *p, const char *name) {
  skw_aterm_config *config = p->config;
  entry *typed = find(p, name, ".type"), *images = find(p, name, ".images");
  const char *type = typed && typed->value_count == 1 ? take_values(p, typed) : name;
  if (strcasecmp(type, "beam") == 0) {
    config->beam = true;
    return SKW_OK;
  }
  if (!skw_is_one_of(type, "tec diagonal"))
    return skw_fail(SKW_ERROR_INPUT,
                    "%s: the a-term '%s' is not supported: use tec, diagonal or beam", p->path,
                    type);
  if (!images || images->value_count == 0)
    return skw_fail(SKW_ERROR_INPUT, "%s: '%s' needs its files, as in %s.images = [ a.fits ]",
                    p->path, name, name);
  if (images->used)
    return skw_fail(SKW_ERROR_INPUT, "%s: aterms lists '%s' twice", p->path, name);
  if (config->term_count == SKW_MAX_ATERMS)
    return skw_fail(SKW_ERROR_INPUT, "%s: there may be %d a-terms at most", p->path,
                    SKW_MAX_ATERMS);
  config->terms[config->term_count++] =
      (skw_aterm_files){strcasecmp(type, "tec") == 0 ? SKW_ATERM_TEC : SKW_ATERM_DIAGONAL,
                        images->value_count, take_values(p, images)};
  return SKW_OK;
}

static skw_status interpret(parser *p) {
  entry *list = find(p, "aterms", "");
  if (!list || list->value_count == 0)
    return skw_fail(SKW_ERROR_INPUT, "%s lists no a-terms: add a line such as aterms = [ tec ]",
                    p->path);
  const char *name = take_values(p, list);
  for (size_t i = 0; i < list->value_count; i++, name = next_word(name))
    SKW_TRY(add_term(p, name));
  for (const entry *e = p->entries; e < p->entries + p->count; e++)
    if (!e->used)
      skw_text_print(&p->config->idle_keys, " %s", p->config->words.chars + e->start);
  return skw_text_status(&p->config->idle_keys);
}

skw_status skw_aterm_config_read(const char *path, skw_aterm_config *config) {
  *config = (skw_aterm_config){0};
  parser p = {.path = path, .config = config};
  skw_lines lines = {0};
  skw_status status = skw_lines_open(path, &lines);
  if (status == SKW_OK)
    status = read_lines(&p, &lines);
  skw_lines_close(&lines);
  return status == SKW_OK ? interpret(&p) : status;
}

void skw_aterm_config_release(skw_aterm_config *config) {
  skw_text_release(&config->idle_keys);
  skw_text_release(&config->words);
}
