#include "source.h"

#include <gst/base/gstpushsrc.h>
#include <gst/hip/gsthip.h>
#include <math.h>

typedef struct {
  GstPushSrc parent;
  Look wanted;         /* under the object lock, as are the next two */
  GstBufferPool *pool; /* of empty buffers: it only limits their number */
  gboolean is_flushing;
  Look look;
  GstAllocator *offered;
  guint64 next, end;
} LifeSource;

typedef GstPushSrcClass LifeSourceClass;
G_DEFINE_FINAL_TYPE(LifeSource, life_source, GST_TYPE_PUSH_SRC)

#define SELF(source) ((LifeSource *)(source))

static GstHipDevice *hip;

Look draw_look(GRand *random) {
  /* Few of them, as each costs the simulator a compilation of every kernel. */
  const char *const formats[] = {"NV12", "RGB"};
  Look look = {.format = formats[g_rand_boolean(random)]};
  look.width = 16 * g_rand_int_range(random, 2, 5);
  look.height = 8 * g_rand_int_range(random, 2, 5);
  look.margin = g_rand_int_range(random, 0, 3) ? 0 : 2 * g_rand_int_range(random, 1, 5);
  look.storage = g_rand_int_range(random, 0, 60);
  look.place = g_rand_int_range(random, 0, 3);
  look.place = look.place == IN_HIP && !hip ? IN_SYSTEM : look.place;
  look.buffers = g_rand_int_range(random, 0, 3) ? g_rand_int_range(random, 1, 4) : 32;
  look.honours = g_rand_boolean(random);
  look.drains = g_rand_boolean(random);
  return look;
}

char *look_describe(const Look *look) {
  return g_strdup_printf("%s %dx%d, margin %d, storage %d, %u buffers of %s memory%s%s",
                         look->format, look->width, look->height, look->margin, look->storage,
                         look->buffers, (const char *[]){"system", "offered", "HIP"}[look->place],
                         look->honours ? " and those asked for" : "",
                         look->drains ? ", drained first" : "");
}

int frame_colour(guint64 number, int c) {
  const char *const orders[] = {"012", "120", "201", "021", "102", "210"};
  return 40 + 45 * (orders[number % 6][c] - '0') + 9 * (int)(number / 6 % 5);
}

static Picture *noise_new(const Look *look, int margin) {
  static GMutex lock;
  G_MUTEX_AUTO_LOCK(&lock, locker);
  return picture_new(look->format, look->width + 2 * margin, look->height + 2 * margin);
}

/* So small a picture has the matrix of BT.601. */
static Picture *paint(const Look *look, guint64 number) {
  Picture *picture = noise_new(look, look->margin);
  for (int half = 0; half < 2; half++) {
    Rect area = {look->margin + half * look->width / 2, look->margin, look->width / 2,
                 look->height};
    int step = half ? HALF_STEP : -HALF_STEP;
    int r = frame_colour(number, 0) + step, g = frame_colour(number, 1) + step,
        b = frame_colour(number, 2) + step;
    double y = 0.299 * r + 0.587 * g + 0.114 * b;
    if (GST_VIDEO_INFO_IS_RGB(&picture->info))
      picture_paint(picture, area, r, g, b);
    else
      picture_paint(picture, area, (int)lround(16 + y * 219 / 255),
                    (int)lround(128 + (b - y) / 1.772 * 224 / 255),
                    (int)lround(128 + (r - y) / 1.402 * 224 / 255));
  }
  return picture;
}

static GstBuffer *store_in_hip(const Picture *picture) {
  GstMemory *memory = gst_hip_allocator_alloc(NULL, hip, &picture->info);
  GstVideoInfo *info = &GST_HIP_MEMORY_CAST(memory)->info;
  g_autoptr(GstBuffer) plain = picture_buffer(picture);
  GstBuffer *buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, memory);
  gst_buffer_add_video_meta_full(buffer, 0, info->finfo->format, info->width, info->height,
                                 info->finfo->n_planes, info->offset, info->stride);
  GstVideoFrame from, to;
  g_assert_true(gst_video_frame_map(&from, &picture->info, plain, GST_MAP_READ) &&
                gst_video_frame_map(&to, &picture->info, buffer, GST_MAP_WRITE) &&
                gst_video_frame_copy(&to, &from));
  gst_video_frame_unmap(&from);
  gst_video_frame_unmap(&to);
  return buffer;
}

static GstBuffer *store(LifeSource *self, const Picture *picture) {
  if (self->look.place == IN_HIP)
    return store_in_hip(picture);
  Storage storage = some_storage(self->look.storage);
  /* Some are so large that their uploads take turns on streams. */
  storage.padding += self->look.storage % 7 == 0 ? (1 << 20) / self->look.height : 0;
  GstBuffer *buffer = picture_store(picture, storage);
  if (self->look.place == IN_OFFERED) {
    GstMemory *memory = gst_allocator_alloc(self->offered, gst_buffer_get_size(buffer), NULL);
    GstMapInfo map;
    g_assert_true(gst_memory_map(memory, &map, GST_MAP_WRITE));
    gst_buffer_extract(buffer, 0, map.data, map.size);
    gst_memory_unmap(memory, &map);
    gst_buffer_replace_all_memory(buffer, memory);
  }
  return buffer;
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **frame) {
  LifeSource *self = SELF(source);
  const Look *look = &self->look;
  if (self->next >= self->end)
    return GST_FLOW_EOS;
  GstFlowReturn flow = gst_buffer_pool_acquire_buffer(self->pool, frame, NULL);
  if (flow != GST_FLOW_OK)
    return flow;
  g_autoptr(Picture) picture = paint(look, self->next);
  g_autoptr(GstBuffer) stored = store(self, picture);
  gst_buffer_copy_into(*frame, stored, GST_BUFFER_COPY_MEMORY | GST_BUFFER_COPY_META, 0, -1);
  if (look->margin)
    add_crop(*frame, (Rect){look->margin, look->margin, look->width, look->height});
  GST_BUFFER_PTS(*frame) = self->next * FRAME_TIME;
  GST_BUFFER_DURATION(*frame) = FRAME_TIME;
  return GST_FLOW_OK;
}

/* Not in create(), as the base class drops a live frame that a pause meets. */
static GstPadProbeReturn count_frame(GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                                     G_GNUC_UNUSED gpointer data) {
  SELF(GST_PAD_PARENT(pad))->next++;
  return GST_PAD_PROBE_OK;
}

static gboolean negotiate(GstBaseSrc *source) {
  LifeSource *self = SELF(source);
  GST_OBJECT_LOCK(self);
  self->look = self->wanted;
  GST_OBJECT_UNLOCK(self);
  g_autoptr(GstQuery) drain = gst_query_new_drain();
  if (self->look.drains && gst_pad_has_current_caps(source->srcpad))
    gst_pad_peer_query(source->srcpad, drain);
  g_autoptr(Picture) picture = noise_new(&self->look, 0);
  g_autoptr(GstCaps) caps = gst_caps_copy(picture->caps);
  if (self->look.place == IN_HIP)
    gst_caps_set_features_simple(caps, gst_caps_features_new("memory:HIPMemory", NULL));
  /* It fails too if only downstream is flushing, which then gets the caps later. */
  gst_base_src_set_caps(source, caps);
  g_autoptr(GstCaps) current = gst_pad_get_current_caps(source->srcpad);
  return current && gst_caps_is_equal(current, caps);
}

static void set_pool(LifeSource *self, GstBufferPool *pool) {
  GST_OBJECT_LOCK(self);
  g_autoptr(GstBufferPool) old = self->pool;
  self->pool = pool;
  if (pool)
    gst_buffer_pool_set_flushing(pool, self->is_flushing);
  GST_OBJECT_UNLOCK(self);
  if (old)
    gst_buffer_pool_set_active(old, FALSE);
  gst_clear_object(&self->offered);
}

static gboolean decide_allocation(GstBaseSrc *source, GstQuery *query) {
  LifeSource *self = SELF(source);
  guint held = 0;
  for (; gst_query_get_n_allocation_pools(query); gst_query_remove_nth_allocation_pool(query, 0))
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &held, NULL);
  GstBufferPool *pool = gst_buffer_pool_new();
  GstStructure *config = gst_buffer_pool_get_config(pool);
  gst_buffer_pool_config_set_params(config, NULL, 0, 0,
                                    self->look.buffers + (self->look.honours ? held : 0));
  gst_buffer_pool_set_config(pool, config);
  gst_buffer_pool_set_active(pool, TRUE);
  set_pool(self, pool);
  if (gst_query_get_n_allocation_params(query))
    gst_query_parse_nth_allocation_param(query, 0, &self->offered, NULL);
  return TRUE;
}

static gboolean set_flushing(GstBaseSrc *source, gboolean is_flushing) {
  GST_OBJECT_AUTO_LOCK(source, locker);
  SELF(source)->is_flushing = is_flushing;
  if (SELF(source)->pool)
    gst_buffer_pool_set_flushing(SELF(source)->pool, is_flushing);
  return TRUE;
}

/* Not for a pause: one that is over before create() returns would stop a live source for good. */
static gboolean unlock(GstBaseSrc *source) {
  GST_OBJECT_LOCK(source);
  gboolean pauses =
      GST_STATE(source) == GST_STATE_PLAYING && GST_STATE_NEXT(source) == GST_STATE_PAUSED;
  GST_OBJECT_UNLOCK(source);
  return pauses || set_flushing(source, TRUE);
}

static gboolean unlock_stop(GstBaseSrc *source) {
  return set_flushing(source, FALSE);
}

static gboolean is_seekable(G_GNUC_UNUSED GstBaseSrc *source) {
  return TRUE;
}

static gboolean do_seek(GstBaseSrc *source, GstSegment *segment) {
  segment->time = segment->start;
  SELF(source)->next = segment->start / FRAME_TIME;
  SELF(source)->end = segment->stop / FRAME_TIME;
  return TRUE;
}

static gboolean stop(GstBaseSrc *source) {
  set_pool(SELF(source), NULL);
  return TRUE;
}

static void life_source_class_init(LifeSourceClass *klass) {
  static GstStaticPadTemplate pad = GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                                            GST_STATIC_CAPS("video/x-raw(ANY)"));
  GstBaseSrcClass *base = GST_BASE_SRC_CLASS(klass);
  gst_element_class_add_static_pad_template(GST_ELEMENT_CLASS(klass), &pad);
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Numbered frames", "Source",
                                        "For the tests", "gst-hipvision");
  klass->create = create;
  base->negotiate = negotiate;
  base->decide_allocation = decide_allocation;
  base->unlock = unlock;
  base->unlock_stop = unlock_stop;
  base->is_seekable = is_seekable;
  base->do_seek = do_seek;
  base->stop = stop;
}

static void life_source_init(LifeSource *self) {
  gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
  gst_pad_add_probe(GST_BASE_SRC_PAD(self), GST_PAD_PROBE_TYPE_BUFFER, count_frame, NULL, NULL);
}

void source_register(void) {
  gst_element_register(NULL, "lifesrc", GST_RANK_NONE, life_source_get_type());
  if (test_backend() != ON_CPU)
    hip = gst_hip_device_new(gst_hip_load_library(GST_HIP_VENDOR_NVIDIA) ? GST_HIP_VENDOR_NVIDIA
                                                                         : GST_HIP_VENDOR_AMD,
                             0);
}

void source_set_look(GstElement *source, const Look *look) {
  GST_OBJECT_LOCK(source);
  SELF(source)->wanted = *look;
  GST_OBJECT_UNLOCK(source);
  gst_pad_mark_reconfigure(GST_BASE_SRC_PAD(source));
}
