#include "sky/tables/astropy.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

enum { DEEPEST = 100 };

typedef struct header {
  skw_reading *in;
  yaml_document_t document;
} header;

static yaml_node_t *node_at(header *h, int index) {
  return yaml_document_get_node(&h->document, index);
}

/* Empty for anything but a scalar. */
static const char *text_of(const yaml_node_t *node) {
  return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static size_t length_of(const yaml_node_t *node) {
  if (node && node->type == YAML_MAPPING_NODE)
    return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
  return node && node->type == YAML_SEQUENCE_NODE
             ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
             : 0;
}

/* The value of an entry of a mapping, or of an ordered one, which is a list of single entries. */
static yaml_node_t *entry(header *h, const yaml_node_t *node, size_t index, const char **key) {
  if (node->type == YAML_SEQUENCE_NODE) {
    node = node_at(h, node->data.sequence.items.start[index]);
    index = 0;
  }
  *key = "";
  if (node->type != YAML_MAPPING_NODE || length_of(node) == 0)
    return NULL;
  *key = text_of(node_at(h, node->data.mapping.pairs.start[index].key));
  return node_at(h, node->data.mapping.pairs.start[index].value);
}

static yaml_node_t *member(header *h, const yaml_node_t *node, const char *name) {
  for (size_t i = 0; i < length_of(node); i++) {
    const char *key = NULL;
    yaml_node_t *value = entry(h, node, i, &key);
    if (strcasecmp(key, name) == 0)
      return value;
  }
  return NULL;
}

static skw_status read_columns(header *h, const yaml_node_t *list) {
  skw_table *table = &h->in->table;
  const bool adding = table->count == 0;
  if (!list || list->type != YAML_SEQUENCE_NODE)
    return adding ? skw_fail(SKW_ERROR_INPUT, "its header has no list 'datatype'") : SKW_OK;
  if (length_of(list) > SKW_MAX_FIELDS)
    return skw_fail(SKW_ERROR_INPUT, "it has more than %d columns", SKW_MAX_FIELDS);
  for (size_t i = 0; i < length_of(list); i++) {
    const yaml_node_t *item = node_at(h, list->data.sequence.items.start[i]);
    const char *name = text_of(member(h, item, "name")), *unit = text_of(member(h, item, "unit"));
    skw_table_column *column =
        adding ? skw_table_add(table, name, strlen(name)) : skw_table_find(table, name);
    if (column && !*column->unit_text)
      (void)snprintf(column->unit_text, sizeof column->unit_text, "%s", unit);
  }
  return SKW_OK;
}

/* Of a Time, or zero. */
static double year_of(header *h, const yaml_node_t *time, bool besselian) {
  double day = 0, part = 0;
  if (!skw_read_number(text_of(member(h, time, "jd1")), &day) ||
      !skw_read_number(text_of(member(h, time, "jd2")), &part))
    return 0;
  return besselian ? 1900 + (day - 2415020.31352 + part) / 365.242198781
                   : 2000 + (day - 2451545 + part) / 365.25;
}

static skw_status read_coordinates(header *h, const char *name, const yaml_node_t *object) {
  const char *system = text_of(member(h, object, "frame"));
  char title[sizeof((skw_table_column){0}).title];
  (void)snprintf(title, sizeof title, "%s.ra", name);
  skw_table_column *ra = skw_table_find(&h->in->table, title);
  if (!ra || !*system)
    return SKW_OK;
  SKW_TRY(skw_celestial_read(system, &ra->frame));
  const bool besselian = ra->frame.system == SKW_SYSTEM_FK4;
  ra->frame.equinox = year_of(h, member(h, object, "equinox"), besselian);
  ra->frame.epoch = year_of(h, member(h, object, "obstime"), besselian);
  return fabs(ra->frame.equinox) < 1e4 && fabs(ra->frame.epoch) < 1e4
             ? SKW_OK
             : skw_fail(SKW_ERROR_INPUT, "the equinox or obstime of '%s' is absurd", name);
}

/* A value may be a Quantity. */
static skw_status read_keyword(header *h, const char *key, const yaml_node_t *value) {
  const char *number = text_of(member(h, value, "value"));
  if (!*number)
    return skw_reading_keyword(h->in, key, text_of(value));
  char text[128];
  (void)snprintf(text, sizeof text, "%s %s", number,
                 text_of(member(h, member(h, value, "unit"), "unit")));
  return skw_reading_keyword(h->in, key, text);
}

static skw_status read_meta(header *h, const yaml_node_t *meta) {
  const yaml_node_t *objects = member(h, meta, "__serialized_columns__");
  const char *key = NULL;
  for (size_t i = 0; i < length_of(meta); i++) {
    const yaml_node_t *value = entry(h, meta, i, &key);
    SKW_TRY(read_keyword(h, key, value));
  }
  for (size_t i = 0; i < length_of(objects); i++) {
    const yaml_node_t *object = entry(h, objects, i, &key);
    SKW_TRY(read_coordinates(h, key, object));
  }
  return SKW_OK;
}

static skw_status read_document(header *h, char *delimiter) {
  const yaml_node_t *root = yaml_document_get_root_node(&h->document);
  const char *stated = text_of(member(h, root, "delimiter"));
  if (*stated)
    *delimiter = *stated;
  SKW_TRY(read_columns(h, member(h, root, "datatype")));
  return read_meta(h, member(h, root, "meta"));
}

/* libyaml's time grows with the square of the depth. */
static bool is_too_deep(const char *text) {
  for (int depth = 0; *text; text++) {
    depth += (*text == '[' || *text == '{') - ((*text == ']' || *text == '}') && depth > 0);
    if (depth > DEEPEST)
      return true;
  }
  return false;
}

skw_status skw_astropy_describe(skw_reading *in, const skw_text *yaml, char *delimiter) {
  SKW_TRY(skw_text_status(yaml));
  const char *text = yaml->chars ? yaml->chars : "";
  if (yaml->length > SKW_MAX_ASTROPY_HEADER || is_too_deep(text))
    return skw_fail(SKW_ERROR_INPUT, "its YAML header is above 1 MB, or %d brackets deep", DEEPEST);
  header h = {.in = in};
  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser))
    return skw_fail(SKW_ERROR_MEMORY, "out of memory");
  yaml_parser_set_input_string(&parser, (const unsigned char *)text, yaml->length);
  skw_status status = SKW_OK;
  if (yaml_parser_load(&parser, &h.document)) {
    status = read_document(&h, delimiter);
    yaml_document_delete(&h.document);
  } else {
    status = skw_fail(SKW_ERROR_INPUT, "line %zu of its header is not valid YAML: %s",
                      parser.problem_mark.line + 1, parser.problem ? parser.problem : "no memory");
  }
  yaml_parser_delete(&parser);
  return status;
}
