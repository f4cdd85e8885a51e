/* The report for people: one HTML page, with no script and no other file. */
#include <math.h>
#include <string.h>

#include "devices/processor.h"
#include "report/report.h"

enum { MOST_PLANES_LISTED = 256 };

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1d2330;--soft:#5d6678;--line:#d9dde5;--paper:#fff;"
    "--peak:#b8431f;--noise:#2563a8}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e7ee;--soft:#9aa3b5;--line:#343b4a;"
    "--paper:#14171e;--peak:#f3924e;--noise:#6fb0f2}}"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:72rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}"
    "h1{font-size:1.5rem;margin:0 0 1rem}h2{font-size:1.1rem;margin:2rem 0 .5rem}"
    "dl{display:grid;grid-template-columns:5rem 1fr;gap:.15rem 1rem;margin:0}dd{margin:0}"
    "dt,figcaption span,footer,th{color:var(--soft)}"
    ".grid{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(26rem,100%),1fr));"
    "gap:0 2rem}figure{margin:1.5rem 0 0}img,svg{width:100%;display:block}"
    "figcaption{margin-top:.3rem}"
    ".warning{border-left:4px solid var(--peak);padding:.2rem .8rem}"
    ".wide{overflow-x:auto}table{border-collapse:collapse;width:100%;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}"
    "th,td{text-align:right;font-weight:400;padding:.25rem .6rem;"
    "border-bottom:1px solid var(--line)}tr>:first-child{text-align:left;padding-left:0}"
    ".bar{width:60%}.bar div{height:.8rem;background:var(--noise)}"
    "svg text{font-size:12px;fill:var(--soft)}footer{margin-top:2rem;font-size:.85rem}";

static void put_facts(const skw_summary *summary, skw_text *page) {
  skw_fact facts[2 * SKW_MOST_FACTS];
  size_t count = skw_opening_facts(summary, facts);
  count += skw_closing_facts(summary, facts + count);
  skw_text_print(page, "<dl>\n");
  for (size_t i = 0; i < count; i++) {
    skw_text_print(page, "<dt>%s</dt><dd>", facts[i].name);
    skw_text_html(page, facts[i].text);
    skw_text_print(page, "</dd>\n");
  }
  skw_text_print(page, "</dl>\n");
  const skw_text *warnings = &summary->record->warnings;
  for (const char *w = skw_text_next_entry(warnings, NULL); w;
       w = skw_text_next_entry(warnings, w)) {
    skw_text_print(page, "<p class=warning><b>Warning:</b> ");
    skw_text_html(page, w);
    skw_text_print(page, "</p>\n");
  }
}

static void put_caption(const skw_summary *summary, skw_picture which, skw_text *page) {
  const skw_preview *picture = &summary->record->pictures[which];
  if (which == SKW_PICTURE_COVERAGE) {
    skw_text_print(page, "%.3g wavelengths across; weight, east to the left",
                   2 * summary->record->coverage->extent * (double)picture->width /
                       SKW_COVERAGE_SIDE);
    return;
  }
  skw_text_print(page, "%s across; ",
                 skw_angle_label((double)picture->width * summary->frame->geometry.pixel_l).text);
  if (which == SKW_PICTURE_PSF)
    skw_text_print(page, "asinh, %.2g to %.2g", picture->low, picture->high);
  else
    skw_text_print(page, "asinh, %s to %s per beam", skw_flux_label(picture->low).text,
                   skw_flux_label(picture->high).text);
}

static void put_pictures(const skw_summary *summary, skw_text *page) {
  static const char *const titles[SKW_PICTURES] = {"Image", "Residual", "PSF", "uv coverage"};
  skw_text_print(page, "<div class=grid>\n");
  for (skw_picture which = 0; which < SKW_PICTURES; which++) {
    const skw_text *png = &summary->record->pictures[which].png;
    if (png->length == 0)
      continue;
    skw_text_print(page, "<figure><img alt=\"%s\" src=\"data:image/png;base64,", titles[which]);
    skw_text_base64(page, png->chars, png->length);
    skw_text_print(page, "\"><figcaption><b>%s</b> <span>", titles[which]);
    put_caption(summary, which, page);
    skw_text_print(page, "</span></figcaption></figure>\n");
  }
  skw_text_print(page, "</div>\n");
}

static void put_times(const skw_summary *summary, skw_text *page) {
  skw_span_total stages[SKW_MOST_STAGES];
  const size_t count = skw_span_totals(summary->context, 0, stages, SKW_MOST_STAGES);
  double longest = 1e-9;
  for (size_t i = 0; i < count; i++)
    longest = fmax(longest, stages[i].seconds);
  skw_text_print(page, "<section><h2>Time by stage</h2><table>\n");
  for (size_t i = 0; i < count; i++)
    skw_text_print(page, "<tr><td>%s<td>%.3f s<td class=bar><div style=\"width:%.1f%%\"></div>\n",
                   stages[i].name, stages[i].seconds, 100 * stages[i].seconds / longest);
  skw_text_print(page, "</table></section>\n");
}

static void put_planes(const skw_summary *summary, skw_text *page) {
  const size_t count = summary->record->result.plane_count;
  skw_text_print(page, "<h2>Planes</h2><div class=wide><table><tr><th>Image<th>Frequency<th>Peak"
                       "<th>Noise<th>Beam<th>Model<th>Stop\n");
  for (size_t i = 0; i < count && i < MOST_PLANES_LISTED; i++) {
    const skw_job_plane *plane = &summary->record->planes[i];
    skw_text_print(page, "<tr><td>%s<td>%.6g MHz",
                   skw_product_label(summary->names, plane->index, SKW_PRODUCT_IMAGE).text,
                   plane->frequency / 1e6);
    if (plane->weight > 0)
      skw_text_print(page, "<td>%s<td>%s<td>%s &times; %s<td>%s<td>%s\n",
                     skw_flux_label(plane->peak).text, skw_flux_label(plane->noise).text,
                     skw_angle_label(plane->beam_major).text,
                     skw_angle_label(plane->beam_minor).text,
                     skw_flux_label(plane->model_flux).text, plane->stop ? plane->stop : "");
    else
      skw_text_print(page, "<td colspan=5>no samples\n");
  }
  skw_text_print(page, "</table></div>\n");
  if (count > MOST_PLANES_LISTED)
    skw_text_print(page, "<p>The JSON report lists all %zu planes.</p>\n", count);
}

void skw_report_page(const skw_summary *summary, skw_text *page) {
  const char *slash = strrchr(summary->names->prefix, '/');
  const char *title = slash ? slash + 1 : summary->names->prefix;
  skw_text_print(page,
                 "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
                 "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n<title>");
  skw_text_html(page, title);
  skw_text_print(page, " - skyweft report</title>\n<style>%s</style>\n<h1>", style);
  skw_text_html(page, title);
  skw_text_print(page, "</h1>\n");
  put_facts(summary, page);
  put_pictures(summary, page);
  skw_text_print(page, "<div class=grid>\n");
  skw_report_convergence(summary->record, page);
  put_times(summary, page);
  skw_text_print(page, "</div>\n");
  if (summary->record->result.plane_count > 1)
    put_planes(summary, page);
  skw_text_print(page, "<footer>skyweft %s on ", skw_version());
  skw_text_html(page, skw_device_summary(summary->context));
  skw_text_print(page, "<br><code>");
  skw_text_html(page, summary->command_line);
  skw_text_print(page, "</code></footer>\n</html>\n");
}
