#include <png.h>

#include "io/json.h"
#include "io/preview.h"
#include "support/support.h"

Test(preview, a_reduced_picture_keeps_a_point_source_with_north_up) {
  const size_t width = 400, height = 200;
  float *values = test_allocate(width * height, sizeof *values);
  uint32_t state = 1;
  for (size_t i = 0; i < width * height; i++) {
    state = state * 1664525 + 1013904223;
    values[i] = (float)(state >> 8) * 0x1p-23F - 1;
  }
  values[190 * width + 21] = 50;
  values[0] = __builtin_nanf("");
  const skw_pixels source = {values, width, height, width};
  cr_assert_float_eq(skw_pixels_noise(&source).sigma, 1.4826 / 2, 0.02);
  const skw_peak peak = skw_pixels_peak(&source, 2);
  cr_assert(peak.value == 50 && peak.x == 21 && peak.y == 190);

  skw_preview preview;
  ASSERT_OK(skw_preview_create(&source, 100, 2, &preview));
  png_image picture = {.version = PNG_IMAGE_VERSION};
  cr_assert(png_image_begin_read_from_memory(&picture, preview.png.chars, preview.png.length));
  cr_assert(picture.width == 100 && picture.height == 50);
  picture.format = PNG_FORMAT_GRAY;
  uint8_t grey[50][100];
  cr_assert(png_image_finish_read(&picture, NULL, grey, 0, NULL));
  cr_assert_gt(grey[2][5], 240);
  cr_assert_lt(grey[47][5], 60);
  skw_text_release(&preview.png);
}

Test(text, escapes_and_base64) {
  skw_text text = {0};
  skw_text_base64(&text, "a", 1);
  skw_text_base64(&text, "ab", 2);
  skw_text_base64(&text, "abc", 3);
  skw_text_utf8(&text, "\xc3\xa9\xff");
  skw_text_html(&text, "<&'");
  cr_assert_str_eq(text.chars, "YQ==YWI=YWJj\xc3\xa9\xc3\xbf&#60;&#38;&#39;");
  skw_text_release(&text);
}

Test(json, keeps_whole_numbers_and_maps_what_jansson_refuses) {
  const double numbers[] = {1.4e9, 29.999999999999996, 0.123456789012345, NAN, -INFINITY};
  json_t *list = json_array();
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    skw_json_append(&list, skw_json_number(numbers[i], 15));
  skw_json_append(&list, skw_json_string("\\\n\xe9"));
  skw_json_append(&list, skw_json_string(""));
  skw_json_append(&list, skw_json_string(NULL));
  skw_text text = {0};
  skw_json_write(list, &text);
  cr_assert_str_eq(text.chars, "[\n  1400000000,\n  30,\n  0.123456789012345,\n  null,\n  null,\n"
                               "  \"\\\\\\n\xc3\xa9\",\n  \"\",\n  null\n]\n");
  skw_text_release(&text);
}

Test(json, a_value_that_could_not_be_made_fails_the_text) {
  json_t *list = json_array(), *object = json_object();
  skw_json_append(&list, NULL);
  skw_json_append(&list, json_integer(1));
  skw_json_set(&object, "list", list);
  skw_text text = {0};
  skw_json_write(object, &text);
  ASSERT_FAILS(skw_text_status(&text), SKW_ERROR_MEMORY, "out of memory");
  skw_text_release(&text);
}
