/* The YAML file of settings: one mapping, whose values are plain or lists. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "runtime/error.h"
#include "runtime/settings.h"

typedef struct reader {
  yaml_parser_t parser;
  yaml_event_t event;
  FILE *file;
  size_t line;
} reader;

static skw_status advance(reader *in) {
  yaml_event_delete(&in->event);
  if (yaml_parser_parse(&in->parser, &in->event)) {
    in->line = in->event.start_mark.line + 1;
    return SKW_OK;
  }
  in->line = in->parser.problem_mark.line + 1;
  if (in->parser.error == YAML_MEMORY_ERROR)
    return skw_fail(SKW_ERROR_MEMORY, "out of memory");
  if (ferror(in->file))
    return skw_fail(SKW_ERROR_INPUT, "%s", strerror(errno));
  return skw_fail(SKW_ERROR_INPUT, "not valid YAML: %s", in->parser.problem);
}

static const char *scalar(const reader *in) {
  return in->event.type == YAML_SCALAR_EVENT ? (const char *)in->event.data.scalar.value : NULL;
}

/* A list's items are joined with commas. A null is left empty. */
static skw_status read_value(reader *in, char *text, size_t size) {
  SKW_TRY(advance(in));
  const bool list = in->event.type == YAML_SEQUENCE_START_EVENT;
  size_t used = 0;
  do {
    if (list)
      SKW_TRY(advance(in));
    if (in->event.type == YAML_SEQUENCE_END_EVENT)
      break;
    const char *item = scalar(in);
    if (!item)
      return skw_fail(SKW_ERROR_INPUT, "expected a plain value, or a list of them");
    if (strcmp(item, "~") != 0 && strcasecmp(item, "null") != 0)
      used += (size_t)snprintf(text + used, size - used, "%s%s", used ? "," : "", item);
    if (used >= size)
      return skw_fail(SKW_ERROR_INPUT, "the value is too long");
  } while (list);
  return SKW_OK;
}

static skw_status read_entry(reader *in, const char *path, size_t *lines, skw_settings *settings) {
  char text[sizeof settings->given->text] = "", origin[sizeof settings->given->origin];
  skw_setting_key key = 0;
  bool of_pipeline = false;
  if (!scalar(in))
    return skw_fail(SKW_ERROR_INPUT, "expected the name of a setting");
  SKW_TRY(skw_settings_find(scalar(in), &key, &of_pipeline));
  if (lines[key])
    return skw_fail(SKW_ERROR_INPUT, "'%s' was already set on line %zu", scalar(in), lines[key]);
  lines[key] = in->line;
  (void)snprintf(origin, sizeof origin, "%s, line %zu: %s", path, in->line, scalar(in));
  SKW_TRY(read_value(in, text, sizeof text));
  if (!settings->given[key].source)
    settings->given[key].of_pipeline = of_pipeline;
  return skw_settings_offer(&settings->given[key], SKW_FROM_FILE, origin, text);
}

static skw_status read_stream(reader *in, const char *path, skw_settings *settings) {
  size_t lines[SKW_SETTING_COUNT] = {0};
  bool in_mapping = false;
  while (in->event.type != YAML_STREAM_END_EVENT) {
    SKW_TRY(advance(in));
    if (in->event.type == YAML_MAPPING_END_EVENT)
      in_mapping = false;
    else if (in_mapping)
      SKW_TRY(read_entry(in, path, lines, settings));
    else if (in->event.type == YAML_MAPPING_START_EVENT)
      in_mapping = true;
    else if (in->event.type == YAML_SEQUENCE_START_EVENT || (scalar(in) && *scalar(in)))
      return skw_fail(SKW_ERROR_INPUT, "expected lines of the form 'name: value'");
  }
  return SKW_OK;
}

skw_status skw_settings_read_file(const char *path, skw_settings *settings) {
  reader in = {.file = fopen(path, "rbe")};
  if (!in.file)
    return skw_fail(SKW_ERROR_INPUT, "cannot read the settings in %s: %s", path, strerror(errno));
  skw_status status = SKW_OK;
  if (yaml_parser_initialize(&in.parser)) {
    yaml_parser_set_input_file(&in.parser, in.file);
    status = read_stream(&in, path, settings);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
  } else {
    status = skw_fail(SKW_ERROR_MEMORY, "out of memory");
  }
  (void)fclose(in.file);
  if (status != SKW_OK)
    return skw_fail(status, "%s, line %zu: %s", path, in.line, skw_last_error());
  return SKW_OK;
}
