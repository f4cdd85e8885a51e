/* The reading stage: the samples of a list of groups, each read once where memory allows.
 *
 * A reading is one scan of the files. It feeds every group that fits beside the others, as far as
 * the end of an interval. A group too large to keep is read again for each visit.
 */
#ifndef SKW_VIS_FEED_H
#define SKW_VIS_FEED_H

#include "vis/scan.h"

typedef struct skw_feed skw_feed;

typedef struct skw_feed_settings {
  size_t slab_bytes;
  size_t bytes;     /* the most that are kept at once */
  size_t ahead;     /* the most groups that are read before any runner has come to them */
  unsigned columns; /* a sum of skw_slab_column */
  /* Each group is a reading of its own, and its samples take up its runner's room. */
  bool shares_room;
  /* A thread is in skw_feed_read. Otherwise each reading is done by the first who needs it. */
  bool has_reader;
  /* There is one group, whose samples are never all held: until it is consumed, other visits get
   * slabs with SKW_SLAB_NO_VALUES, and a reader stays only a few slabs ahead. */
  bool weighs_apart;
} skw_feed_settings;

/* The groups are in order, and must outlive it. Destroy it even after a failure. */
skw_status skw_feed_create(skw_observation *observation, const skw_plane_group *groups,
                           size_t count, const skw_feed_settings *settings, skw_feed **created);
void skw_feed_destroy(skw_feed *feed);

/* Does all the readings, each as soon as there is room for it. */
skw_status skw_feed_read(skw_feed *feed, skw_context *context);

typedef struct skw_visit {
  size_t group;
  skw_extent extent; /* the group's, a part of it, or its whole interval */
  /* The group's last visit, which may change its samples; they are let go as it goes. */
  bool consumes;
  /* A slab may also hold channels outside the extent, on which other threads may be at work. */
  skw_status (*look)(void *user, const skw_slab *slab);
  void *user;
} skw_visit;

/* Shows the slabs in order, each as soon as it has been read. A visit to a whole interval must end
 * before any of its groups is consumed. */
skw_status skw_feed_visit(skw_feed *feed, skw_context *context, const skw_visit *visit);

bool skw_feed_weighs_apart(const skw_feed *feed);

/* What it holds in its runner's room. */
size_t skw_feed_room_taken(const skw_feed *feed);

#endif
