#include "events/tracks.h"

#include "events/line.h"
#include "results/marks.h"

typedef struct {
  guint64 number; /* the tracker's */
  char *id;
  HvMoment first, last;
  HvObject best;
  int width, height; /* of the frame that the best box is from */
  GArray *classes;
  HvZoneSet zones;
  guint64 alive_at; /* the last frame that named it and did not mark it lost */
} Track;

struct HvTracks {
  GQueue open;           /* oldest first */
  GHashTable *by_number; /* the same */
  GPtrArray *written;    /* the event and then the id of each of the last lines */
  guint64 frame, frames_with_objects;
  gboolean has_seen_track;
  GRand *random; /* its own, as the program may seed GLib's */
};

HvTracks *hv_tracks_new(void) {
  HvTracks *tracks = g_new0(HvTracks, 1);
  tracks->by_number = g_hash_table_new(g_int64_hash, g_int64_equal);
  tracks->written = g_ptr_array_new_with_free_func(g_free);
  tracks->random = g_rand_new();
  return tracks;
}

static void free_track(gpointer data) {
  Track *track = data;
  g_array_unref(track->classes);
  g_free(track->id);
  g_free(track);
}

void hv_tracks_free(HvTracks *tracks) {
  g_queue_clear_full(&tracks->open, free_track);
  g_hash_table_unref(tracks->by_number);
  g_ptr_array_unref(tracks->written);
  g_rand_free(tracks->random);
  g_free(tracks);
}

static void append_line(HvTracks *tracks, GString *out, const char *event, const Track *track,
                        const HvLineContext *context) {
  /* A camera tells its time only some seconds into a stream. */
  HvMoment first = hv_moment_by_clock_of(track->first, &context->moment);
  HvMoment last = hv_moment_by_clock_of(track->last, &context->moment);
  hv_line_begin(out, context->source, &context->moment);
  hv_line_text(out, "event", event);
  hv_line_text(out, "id", track->id);
  hv_line_whole(out, "width", track->width);
  hv_line_whole(out, "height", track->height);
  hv_line_moment(out, "first_pts", "first_time", &first);
  hv_line_moment(out, "last_pts", "last_time", &last);
  hv_line_object(out, &track->best, track->classes);
  hv_zones_append(context->zones, track->zones, out);
  g_string_append(out, "}\n");
  g_ptr_array_add(tracks->written, g_strdup(event));
  g_ptr_array_add(tracks->written, g_strdup(track->id));
}

static float top_score(const GArray *classes) {
  float top = -G_MAXFLOAT;
  for (guint i = 0; i < classes->len; i++)
    top = MAX(g_array_index(classes, HvClass, i).score, top);
  return top;
}

static void observe(Track *track, const HvObject *object, GArray *classes,
                    const HvLineContext *context) {
  track->last = context->moment;
  track->zones |= hv_zones_find(context->zones, object->box, context->width, context->height);
  if (!track->width || object->class.score > track->best.class.score) {
    track->best = *object;
    track->width = context->width;
    track->height = context->height;
  }
  if (!track->classes || top_score(classes) > top_score(track->classes)) {
    g_clear_pointer(&track->classes, g_array_unref);
    track->classes = g_array_ref(classes);
  }
}

static Track *start(HvTracks *tracks, guint64 number, const HvMoment *now) {
  Track *track = g_new(Track, 1);
  g_autofree char *time = hv_moment_format(now, "%Y%m%dT%H%M%SZ");
  *track = (Track){.number = number, .first = *now};
  track->id =
      g_strdup_printf("%s-%08x%08x", time, g_rand_int(tracks->random), g_rand_int(tracks->random));
  g_queue_push_tail(&tracks->open, track);
  g_hash_table_insert(tracks->by_number, &track->number, track);
  return track;
}

static void read_objects(HvTracks *tracks, GString *lines, GstBuffer *frame,
                         const HvLineContext *context) {
  g_autoptr(GArray) objects = hv_objects_collect(frame);
  g_autoptr(GPtrArray) classes = hv_classes_collect_each(frame, objects);
  tracks->frames_with_objects += objects->len > 0;
  for (guint i = 0; i < objects->len; i++) {
    const HvObject *object = &g_array_index(objects, HvObject, i);
    if (!object->is_tracked)
      continue;
    tracks->has_seen_track = TRUE;
    Track *track = g_hash_table_lookup(tracks->by_number, &object->track);
    if (!track) {
      track = start(tracks, object->track, &context->moment);
      observe(track, object, classes->pdata[i], context);
      append_line(tracks, lines, "start", track, context);
    } else if (!hv_is_skipped(frame)) { /* where the object is the tracker's guess */
      observe(track, object, classes->pdata[i], context);
    }
  }
}

static void mark_alive(HvTracks *tracks, GstBuffer *frame) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  GstAnalyticsTrackingMtd mtd;
  for (gpointer state = NULL;
       meta && gst_analytics_relation_meta_iterate(
                   meta, &state, gst_analytics_tracking_mtd_get_mtd_type(), &mtd);) {
    guint64 number;
    gboolean is_lost;
    gst_analytics_tracking_mtd_get_info(&mtd, &number, NULL, NULL, &is_lost);
    Track *track = g_hash_table_lookup(tracks->by_number, &number);
    if (track && !is_lost)
      track->alive_at = tracks->frame;
  }
}

void hv_tracks_append(HvTracks *tracks, GString *lines, GstBuffer *frame,
                      const HvLineContext *context) {
  tracks->frame++;
  g_ptr_array_set_size(tracks->written, 0);
  if (frame) {
    read_objects(tracks, lines, frame, context);
    mark_alive(tracks, frame);
  }
  for (guint left = tracks->open.length; left > 0; left--) {
    GList *link = g_queue_pop_head_link(&tracks->open);
    Track *track = link->data;
    if (track->alive_at == tracks->frame) {
      g_queue_push_tail_link(&tracks->open, link);
      continue;
    }
    append_line(tracks, lines, "end", track, context);
    g_hash_table_remove(tracks->by_number, &track->number);
    g_list_free_full(link, free_track);
  }
}

void hv_tracks_describe_line(const HvTracks *tracks, guint index, GstStructure *fields) {
  const gpointer *line = tracks->written->pdata + 2 * (gsize)index;
  gst_structure_set(fields, "event", G_TYPE_STRING, line[0], "id", G_TYPE_STRING, line[1], NULL);
}

guint64 hv_tracks_count_untracked_frames(const HvTracks *tracks) {
  return tracks->has_seen_track ? 0 : tracks->frames_with_objects;
}
