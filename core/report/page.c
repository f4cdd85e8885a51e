/* The report for people: one HTML page, with no script and no other file. */
#include "report/page.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "devices/processor.h"
#include "embed.h"
#include "report/report.h"

EMBED(page_parts, PARTS_FILE);
EMBED(page_style, STYLE_FILE);

enum { MOST_PLANES_LISTED = 256 };

void skw_page_part(skw_text *page, const char *name, const char *const *values) {
  char heading[64];
  (void)snprintf(heading, sizeof heading, "<!-- %s -->\n", name);
  const char *at = strstr(page_parts, heading);
  assert(at);
  at += strlen(heading);
  const char *end = strstr(at, "<!--");
  for (; values && *values; values++) {
    const char *slot = strchr(at, '{');
    assert(slot && slot < end);
    skw_text_append(page, at, (size_t)(slot - at));
    skw_text_html(page, *values);
    at = strchr(slot, '}') + 1;
  }
  skw_text_append(page, at, (size_t)(end - at));
}

static void put_facts(const skw_summary *summary, skw_text *page) {
  skw_fact facts[2 * SKW_MOST_FACTS];
  size_t count = skw_opening_facts(summary, facts);
  count += skw_closing_facts(summary, facts + count);
  for (size_t i = 0; i < count; i++)
    skw_page_part(page, "fact", SKW_VALUES(facts[i].name, facts[i].text));
  skw_page_part(page, "after the facts", NULL);
  const skw_text *warnings = &summary->record->warnings;
  for (const char *w = skw_text_next_entry(warnings, NULL); w; w = skw_text_next_entry(warnings, w))
    skw_page_part(page, "warning", SKW_VALUES(w));
}

static void write_caption(const skw_summary *summary, skw_picture which, skw_text *caption) {
  const skw_preview *picture = &summary->record->pictures[which];
  if (which == SKW_PICTURE_COVERAGE) {
    skw_text_print(caption, "%.3g wavelengths across; weight, east to the left",
                   2 * summary->record->coverage->extent * (double)picture->width /
                       SKW_COVERAGE_SIDE);
    return;
  }
  skw_text_print(caption, "%s across; ",
                 skw_angle_label((double)picture->width * summary->frame->geometry.pixel_l).text);
  if (which == SKW_PICTURE_PSF)
    skw_text_print(caption, "asinh, %.2g to %.2g", picture->low, picture->high);
  else
    skw_text_print(caption, "asinh, %s to %s per beam", skw_flux_label(picture->low).text,
                   skw_flux_label(picture->high).text);
}

static void put_pictures(const skw_summary *summary, skw_text *page) {
  static const char *const titles[SKW_PICTURES] = {"Image", "Residual", "PSF", "uv coverage"};
  skw_page_part(page, "before the pictures", NULL);
  for (skw_picture which = 0; which < SKW_PICTURES; which++) {
    const skw_text *png = &summary->record->pictures[which].png;
    if (png->length == 0)
      continue;
    skw_text encoded = {0}, caption = {0};
    skw_text_base64(&encoded, png->chars, png->length);
    write_caption(summary, which, &caption);
    page->failed |= encoded.failed || caption.failed;
    skw_page_part(page, "picture",
                  SKW_VALUES(titles[which], encoded.chars, titles[which], caption.chars));
    skw_text_release(&encoded);
    skw_text_release(&caption);
  }
}

static void put_times(const skw_summary *summary, skw_text *page) {
  skw_span_total stages[SKW_MOST_STAGES];
  const size_t count = skw_span_totals(summary->context, 0, stages, SKW_MOST_STAGES);
  double longest = 1e-9;
  for (size_t i = 0; i < count; i++)
    longest = fmax(longest, stages[i].seconds);
  skw_page_part(page, "before the stages", NULL);
  for (size_t i = 0; i < count; i++)
    skw_page_part(page, "stage",
                  SKW_VALUES(stages[i].name, skw_decimal_label(3, stages[i].seconds).text,
                             skw_decimal_label(1, 100 * stages[i].seconds / longest).text));
  skw_page_part(page, "after the stages", NULL);
}

static void put_plane(const skw_summary *summary, const skw_job_plane *plane, skw_text *page) {
  const skw_label name = skw_product_label(summary->names, plane->index, SKW_PRODUCT_IMAGE);
  char megahertz[32];
  (void)snprintf(megahertz, sizeof megahertz, "%.6g", plane->frequency / 1e6);
  if (plane->weight > 0)
    skw_page_part(
        page, "plane",
        SKW_VALUES(name.text, megahertz, skw_flux_label(plane->peak).text,
                   skw_flux_label(plane->noise).text, skw_angle_label(plane->beam_major).text,
                   skw_angle_label(plane->beam_minor).text, skw_flux_label(plane->model_flux).text,
                   plane->stop ? plane->stop : ""));
  else
    skw_page_part(page, "blank plane", SKW_VALUES(name.text, megahertz));
}

static void put_planes(const skw_summary *summary, skw_text *page) {
  const size_t count = summary->record->result.plane_count;
  skw_page_part(page, "before the planes", NULL);
  for (size_t i = 0; i < count && i < MOST_PLANES_LISTED; i++)
    put_plane(summary, &summary->record->planes[i], page);
  skw_page_part(page, "after the planes", NULL);
  if (count > MOST_PLANES_LISTED)
    skw_page_part(page, "more planes", SKW_VALUES(skw_count_label(count).text));
}

void skw_report_page(const skw_summary *summary, skw_text *page) {
  const char *slash = strrchr(summary->names->prefix, '/');
  const char *title = slash ? slash + 1 : summary->names->prefix;
  skw_page_part(page, "head", SKW_VALUES(title));
  skw_text_print(page, "%s", page_style);
  skw_page_part(page, "after the style", SKW_VALUES(title));
  put_facts(summary, page);
  put_pictures(summary, page);
  skw_page_part(page, "before the chart", NULL);
  skw_report_convergence(summary->record, page);
  put_times(summary, page);
  skw_selfcal_page(summary->record->calibration, page);
  skw_photometry_page(&summary->record->photometry, page);
  if (summary->record->result.plane_count > 1)
    put_planes(summary, page);
  skw_page_part(
      page, "foot",
      SKW_VALUES(skw_version(), skw_device_summary(summary->context), summary->command_line));
}
