#include "io/fits_write.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/output_file.h"
#include "math/units.h"
#include "runtime/error.h"
#include "runtime/memory.h"

/* A chunk stays in the core's cache between swapping and writing. The kernel takes writes to one
 * file in turn, so more threads than a few would only wait. */
enum { CHUNK = 128 << 10, PIECE = 2048, PART = 8192, LEAST_GAP = 4 * PIECE, MOST_WAITING = 7 };

struct skw_fits_writer {
  skw_output output;
  atomic_int error; /* the errno of a failed write */
  size_t header_bytes, plane_pixels, planes;
  bool has_table;
  skw_fits_plane rows[];
};

static size_t in_whole_blocks(size_t bytes) {
  return (bytes + SKW_FITS_BLOCK - 1) / SKW_FITS_BLOCK * SKW_FITS_BLOCK;
}

static size_t end_of_image(const skw_fits_writer *writer) {
  return writer->header_bytes + in_whole_blocks(writer->planes * writer->plane_pixels * 4);
}

static void end_header(skw_text *header) {
  const size_t padded = in_whole_blocks(header->length + SKW_FITS_CARD);
  skw_text_print(header, "%-*s", (int)(padded - header->length), "END");
}

static void put(skw_fits_writer *writer, size_t offset, const void *data, size_t bytes) {
  if (writer->error == 0)
    writer->error = skw_output_transfer(&writer->output, true, offset, (void *)data, bytes);
}

skw_status skw_fits_writer_status(const skw_fits_writer *writer) {
  if (writer->error == 0)
    return SKW_OK;
  return skw_fail(SKW_ERROR_OUTPUT, "cannot write %s: %s", writer->output.path,
                  strerror(writer->error));
}

static skw_status put_and_release(skw_fits_writer *writer, size_t offset, skw_text *text) {
  const skw_status status = skw_text_status(text);
  if (status == SKW_OK)
    put(writer, offset, text->chars, text->length);
  skw_text_release(text);
  return status == SKW_OK ? skw_fits_writer_status(writer) : status;
}

/* Reserving finds a full disk at once, and spares ext4 a flush when an old file is replaced. What
 * is never written then reads as zeros. */
static void reserve(skw_fits_writer *writer) {
  const int file = fileno(writer->output.stream);
  const off_t bytes = (off_t)end_of_image(writer);
  if (fallocate(file, 0, 0, bytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || ftruncate(file, bytes) != 0))
    writer->error = errno;
}

static skw_status begin_file(skw_fits_writer *writer, const char *path, const skw_text *header) {
  writer->header_bytes = in_whole_blocks(header->length + SKW_FITS_CARD);
  SKW_TRY(skw_output_begin(path, &writer->output));
  reserve(writer);
  skw_text ended = {0};
  skw_text_append(&ended, header->chars, header->length);
  end_header(&ended);
  return put_and_release(writer, 0, &ended);
}

skw_status skw_fits_writer_open(const char *path, const skw_text *header, size_t plane_pixels,
                                size_t planes, skw_fits_writer **writer) {
  SKW_TRY(skw_text_status(header));
  *writer = skw_allocate_zeroed(1, sizeof **writer + planes * sizeof(skw_fits_plane));
  if (!*writer)
    return SKW_ERROR_MEMORY;
  (*writer)->plane_pixels = plane_pixels;
  (*writer)->planes = planes;
  const skw_status status = begin_file(*writer, path, header);
  if (status != SKW_OK) {
    skw_fits_writer_close(*writer);
    *writer = NULL;
  }
  return status;
}

/* Returns whether any bit is set. Shifts of half-words vectorise even on baseline x86-64. */
static bool to_big_endian(uint16_t *restrict to, const float *restrict from, size_t count) {
  uint16_t any = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t bits = 0;
    memcpy(&bits, from + i, sizeof bits);
    const uint16_t high = (uint16_t)(bits >> 16), low = (uint16_t)bits;
    to[2 * i] = htobe16(high);
    to[2 * i + 1] = htobe16(low);
    any |= high | low;
  }
  return any != 0;
}

static bool fill_piece(uint16_t *to, const skw_pixel_source *pixels, size_t first, size_t count) {
  if (!pixels->make)
    return to_big_endian(to, pixels->values + first, count);
  float piece[PIECE];
  pixels->make(pixels->user, first, count, piece);
  return to_big_endian(to, piece, count);
}

/* Long stretches of zeros, which are most of a model, are not written. */
static void put_chunk(skw_fits_writer *writer, size_t start, const skw_pixel_source *pixels,
                      size_t first, size_t count, uint16_t *buffer) {
  size_t from = 0, to = 0; /* the stretch that is yet to be written */
  for (size_t done = 0; done < count; done += PIECE) {
    const size_t length = count - done < PIECE ? count - done : PIECE;
    if (!fill_piece(buffer + 2 * done, pixels, first + done, length))
      continue;
    if (from == to || done - to >= LEAST_GAP) {
      put(writer, start + 4 * (first + from), buffer + 2 * from, 4 * (to - from));
      from = done;
    }
    to = done + length;
  }
  put(writer, start + 4 * (first + from), buffer + 2 * from, 4 * (to - from));
}

void skw_pixel_source_copy(const skw_pixel_source *source, size_t count, int threads, float *to) {
#pragma omp parallel for num_threads(threads) if (count > 4 * CHUNK)
  for (size_t first = 0; first < count; first += CHUNK) {
    const size_t length = count - first < CHUNK ? count - first : CHUNK;
    if (source->make)
      source->make(source->user, first, length, to + first);
    else
      memcpy(to + first, source->values + first, length * sizeof *to);
  }
}

/* One plane of each of some files of one size. The chunks are dealt across the files, so that the
 * threads seldom wait for the same one. */
static skw_status put_planes(size_t files, skw_fits_writer *const *writers, size_t plane,
                             const skw_pixel_source *pixels, int threads) {
  const size_t count = writers[0]->plane_pixels,
               most = count <= CHUNK ? files : files + MOST_WAITING;
  const int team = (size_t)threads < most ? threads : (int)most;
  uint16_t *buffers = skw_allocate((size_t)team * CHUNK, sizeof(float));
  if (!buffers)
    return SKW_ERROR_MEMORY;
#pragma omp parallel for num_threads(team) collapse(2) schedule(dynamic)
  for (size_t first = 0; first < count; first += CHUNK)
    for (size_t f = 0; f < files; f++)
      put_chunk(writers[f], writers[f]->header_bytes + 4 * plane * count, &pixels[f], first,
                count - first < CHUNK ? count - first : CHUNK,
                buffers + (size_t)omp_get_thread_num() * 2 * CHUNK);
  skw_release(buffers);
  for (size_t f = 0; f < files; f++)
    SKW_TRY(skw_fits_writer_status(writers[f]));
  return SKW_OK;
}

skw_status skw_fits_writer_put(skw_fits_writer *writer, size_t plane,
                               const skw_pixel_source *pixels, const skw_fits_plane *row,
                               int threads) {
  writer->has_table = row != NULL;
  if (row)
    writer->rows[plane] = *row;
  return put_planes(1, &writer, plane, pixels, threads);
}

skw_status skw_fits_writers_put(size_t files, skw_fits_writer *const *writers,
                                const skw_pixel_source *pixels, int threads) {
  return put_planes(files, writers, 0, pixels, threads);
}

void skw_fits_writer_put_part(skw_fits_writer *writer, size_t first, size_t count,
                              const float *pixels) {
  uint16_t buffer[2 * PART];
  for (size_t done = 0; done < count; done += PART) {
    const size_t length = count - done < PART ? count - done : PART;
    (void)to_big_endian(buffer, pixels + done, length);
    put(writer, writer->header_bytes + 4 * (first + done), buffer, 4 * length);
  }
}

void skw_fits_writer_get_part(skw_fits_writer *writer, size_t first, size_t count, float *pixels) {
  const size_t bytes = 4 * count, start = writer->header_bytes + 4 * first;
  if (writer->error == 0)
    writer->error = skw_output_transfer(&writer->output, false, start, pixels, bytes);
  for (size_t i = 0; i < count; i++) {
    uint16_t halves[2];
    memcpy(halves, pixels + i, sizeof halves);
    const uint32_t bits = (uint32_t)be16toh(halves[0]) << 16 | be16toh(halves[1]);
    memcpy(pixels + i, &bits, sizeof bits);
  }
}

skw_status skw_fits_writer_get(skw_fits_writer *writer, size_t plane, float *pixels,
                               skw_fits_plane *row) {
  skw_fits_writer_get_part(writer, plane * writer->plane_pixels, writer->plane_pixels, pixels);
  if (writer->error != 0)
    return skw_fail(SKW_ERROR_OUTPUT, "cannot read back the planes for %s: %s", writer->output.path,
                    strerror(writer->error));
  *row = writer->rows[plane];
  return SKW_OK;
}

static void append_big_endian(skw_text *text, const void *value, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    skw_text_append(text, (const char *)value + (htobe16(1) == 1 ? i : bytes - 1 - i), 1);
}

/* The table that CASA, CARTA and radio-beam read, with each plane's band, weight and time added. */
static void begin_beam_table(skw_text *table, size_t planes, size_t channels) {
  static const char *const keys[] = {"TTYPE", "TFORM", "TUNIT"};
  static const char *const columns[][3] = {{"BMAJ", "1E", "arcsec"},
                                           {"BMIN", "1E", "arcsec"},
                                           {"BPA", "1E", "deg"},
                                           {"CHAN", "1J"},
                                           {"POL", "1J"},
                                           {"FREQ", "1D", "Hz"},
                                           {"BANDWIDTH", "1D", "Hz"},
                                           {"WEIGHT", "1D"},
                                           {"MJD", "1D", "d"}};
  skw_fits_set_string(table, "XTENSION", "BINTABLE", NULL);
  skw_fits_set_integer(table, "BITPIX", 8);
  skw_fits_set_integer(table, "NAXIS", 2);
  skw_fits_set_integer(table, "NAXIS1", 5 * 4 + 4 * 8);
  skw_fits_set_integer(table, "NAXIS2", (long long)planes);
  skw_fits_set_integer(table, "PCOUNT", 0);
  skw_fits_set_integer(table, "GCOUNT", 1);
  skw_fits_set_integer(table, "TFIELDS", 9);
  for (int column = 0; column < 9; column++)
    for (int k = 0; k < 3 && columns[column][k]; k++) {
      char key[SKW_FITS_KEY];
      skw_fits_set_string(table, skw_fits_key(key, keys[k], column + 1), columns[column][k], NULL);
    }
  skw_fits_set_string(table, "EXTNAME", "BEAMS", NULL);
  skw_fits_set_integer(table, "NCHAN", (long long)channels);
  skw_fits_set_integer(table, "NPOL", 1);
  end_header(table);
}

static skw_status put_beam_table(skw_fits_writer *writer) {
  skw_text table = {0};
  begin_beam_table(&table, writer->planes, writer->rows[writer->planes - 1].channel + 1);
  for (size_t plane = 0; plane < writer->planes; plane++) {
    const skw_fits_plane *row = &writer->rows[plane];
    const float beam[] = {(float)(row->major / SKW_ARCSEC), (float)(row->minor / SKW_ARCSEC),
                          (float)skw_degrees(row->angle)};
    const int32_t indices[] = {(int32_t)row->channel, 0};
    const double band[] = {row->frequency, row->bandwidth, row->weight,
                           row->time / SKW_SECONDS_A_DAY};
    for (int i = 0; i < 3; i++)
      append_big_endian(&table, &beam[i], sizeof *beam);
    for (int i = 0; i < 2; i++)
      append_big_endian(&table, &indices[i], sizeof *indices);
    for (int i = 0; i < 4; i++)
      append_big_endian(&table, &band[i], sizeof *band);
  }
  static const char zeros[SKW_FITS_BLOCK];
  skw_text_append(&table, zeros, in_whole_blocks(table.length) - table.length);
  return put_and_release(writer, end_of_image(writer), &table);
}

skw_status skw_fits_writer_commit(skw_fits_writer *writer) {
  if (writer->has_table)
    SKW_TRY(put_beam_table(writer));
  return skw_output_commit(&writer->output);
}

void skw_fits_writer_close(skw_fits_writer *writer) {
  if (writer)
    skw_output_discard(&writer->output);
  skw_release(writer);
}

skw_status skw_fits_save(const char *path, const skw_text *header, const float *pixels,
                         size_t count, int threads) {
  return skw_fits_save_source(path, header, &(skw_pixel_source){.values = pixels}, count, threads);
}

skw_status skw_fits_save_source(const char *path, const skw_text *header,
                                const skw_pixel_source *pixels, size_t count, int threads) {
  skw_fits_writer *writer = NULL;
  SKW_TRY(skw_fits_writer_open(path, header, count, 1, &writer));
  skw_status status = skw_fits_writer_put(writer, 0, pixels, NULL, threads);
  if (status == SKW_OK)
    status = skw_fits_writer_commit(writer);
  skw_fits_writer_close(writer);
  return status;
}
