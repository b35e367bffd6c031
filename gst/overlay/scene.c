#include "overlay/scene.h"

#include <math.h>

#include "error.h"
#include "overlay/palette.h"
#include "results/objects.h"

#define MASK_ALPHA 112
#define CLASSES_ALPHA 192 /* of the plates behind the frame's classes */

/* Sizes are parts of the side of a square with the frame's area. */
#define SIDE_IN_LINES 400
#define SIDE_IN_LETTERS 56
#define LEAST_LINE 2
#define LEAST_LETTER 12

/* Boxes and text are laid out in the visible picture as it is shown, upright. */
typedef struct {
  const HvSceneStyle *style;
  GstBuffer *frame;
  const GArray *objects;
  const GPtrArray *classes; /* of each of those */
  HvRect visible, upright;
  int line_width;
  GArray *items;
} Scene;

/* A line of text. Names are words, but numbers go sign by sign, so new ones cost nothing. */
typedef struct {
  HvWord words[48];
  int count, width;
} Line;

/* Where @rect of an upright picture of the size of @whole lies along the frame's axes. */
static HvView view_of(GstVideoOrientationMethod orientation, HvRect whole, HvRect rect) {
  return hv_placement_view(&(HvPlacement){
      .orientation = orientation, .width = whole.width, .height = whole.height, .picture = rect});
}

static HvRect to_frame(const Scene *scene, HvRect rect) {
  rect = view_of(scene->style->orientation, scene->upright, rect).picture;
  return (HvRect){scene->visible.x + rect.x, scene->visible.y + rect.y, rect.width, rect.height};
}

/* The visible part of @rect, which is empty if there is none. */
static HvRect to_upright(const Scene *scene, HvRect rect) {
  GstVideoOrientationMethod back = scene->style->orientation;
  if (back == GST_VIDEO_ORIENTATION_90R || back == GST_VIDEO_ORIENTATION_90L)
    back = GST_VIDEO_ORIENTATION_90R + GST_VIDEO_ORIENTATION_90L - back;
  rect = hv_rect_clip(rect, scene->visible);
  rect.x -= scene->visible.x;
  rect.y -= scene->visible.y;
  return view_of(back, scene->visible, rect).picture;
}

/* Samples @source pixels at the centres of @length, of which the first @skipped are not drawn. */
static HvScan scan_of(int source, int length, gint64 skipped, int step) {
  u64 rate = ((u64)source << 32) / length;
  return (HvScan){skipped * rate + rate / 2, rate, step};
}

/* Adds @item as far as @rect of the frame is visible. Its source, a @view, stretches over it. */
static void add(Scene *scene, HvSceneItem item, HvRect rect, HvView view) {
  HvRect area = item.figure.area = hv_rect_clip(rect, scene->visible);
  if (area.width == 0)
    return;
  item.figure.x = scan_of(view.width, rect.width, (gint64)area.x - rect.x, view.x_step);
  item.figure.y = scan_of(view.height, rect.height, (gint64)area.y - rect.y, view.y_step);
  item.offset += view.origin;
  if (item.mask)
    gst_buffer_ref(item.mask);
  g_array_append_val(scene->items, item);
}

static void add_fill(Scene *scene, HvRect rect, int ink, int alpha) {
  add(scene, (HvSceneItem){.figure = {.kind = HV_FIGURE_FILL, .ink = ink, .alpha = alpha}},
      to_frame(scene, rect), (HvView){0});
}

static int ink_of(const HvObject *object) {
  const HvClass *class = &object->class;
  if (object->is_tracked)
    return (int)(object->track % HV_HUES);
  return class->index >= 0 ? class->index % HV_HUES
                           : (int)(g_str_hash(g_quark_to_string(class->label) ?: "") % HV_HUES);
}

/* Masks */

static const HvObject *owner_of(const GstAnalyticsMtd *mask, const GArray *objects) {
  for (guint i = 0; i < objects->len; i++) {
    const HvObject *object = &g_array_index(objects, HvObject, i);
    if (gst_analytics_relation_meta_get_relation(mask->meta, object->id, mask->id))
      return object;
  }
  return NULL;
}

static gboolean add_mask(Scene *scene, const GstAnalyticsMtd *mtd, GError **error) {
  HvRect rect;
  g_autoptr(GstBuffer) mask = gst_analytics_segmentation_mtd_get_mask(
      mtd, &rect.x, &rect.y, (guint *)&rect.width, (guint *)&rect.height);
  const GstVideoMeta *meta = gst_buffer_get_video_meta(mask);
  if (meta->width == 0 || meta->height == 0)
    return TRUE;
  int size = meta->format == GST_VIDEO_FORMAT_GRAY8 ? 1 : 2, stride = meta->stride[0];
  int low_byte = meta->format == GST_VIDEO_FORMAT_GRAY16_BE;
  gint64 row = (gint64)meta->width * size;
  if (MAX(meta->width, meta->height) > HV_MAX_SIDE || stride < row ||
      meta->offset[0] + (gsize)stride * (meta->height - 1) + row >
          MIN(gst_buffer_get_size(mask), G_MAXINT))
    return hv_fail(error, HV_ERROR_FORMAT,
                   "A mask of %ux%u with the stride %d does not fit its %" G_GSIZE_FORMAT
                   " bytes, or is past the limit of %d pixels a side",
                   meta->width, meta->height, stride, gst_buffer_get_size(mask), HV_MAX_SIDE);
  const HvObject *owner = owner_of(mtd, scene->objects);
  HvFigure figure = {.kind = owner ? HV_FIGURE_SHAPE : HV_FIGURE_REGIONS,
                     .ink = owner ? ink_of(owner) : 0,
                     .alpha = MASK_ALPHA,
                     .high_byte = size - 1 - 2 * low_byte};
  add(scene, (HvSceneItem){figure, mask, meta->offset[0] + low_byte}, rect,
      (HvView){(int)meta->width, (int)meta->height, .x_step = size, .y_step = stride});
  return TRUE;
}

static gboolean add_masks(Scene *scene, GError **error) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(scene->frame);
  GstAnalyticsMtd mtd;
  for (gpointer state = NULL;
       meta && gst_analytics_relation_meta_iterate(
                   meta, &state, gst_analytics_segmentation_mtd_get_mtd_type(), &mtd);) {
    if (!add_mask(scene, &mtd, error))
      return FALSE;
  }
  return TRUE;
}

/* Text */

static void append_word(const Scene *scene, Line *line, const char *text) {
  HvWord word = hv_lettering_get(scene->style->lettering, text);
  word.bearing += line->width;
  line->width += word.advance;
  line->words[line->count++] = word;
}

static void append_space(const Scene *scene, Line *line) {
  line->width += line->count ? scene->style->lettering->height / 3 : 0;
}

static void append_signs(const Scene *scene, Line *line, const char *text) {
  append_space(scene, line);
  for (; *text; text++)
    append_word(scene, line, (char[]){*text, '\0'});
}

/* GStreamer's score for "unknown" is -1. */
static void append_class(const Scene *scene, Line *line, const HvClass *class) {
  char number[12];
  if (class->label) {
    append_space(scene, line);
    append_word(scene, line, g_quark_to_string(class->label));
  } else if (class->index >= 0) {
    g_snprintf(number, sizeof number, "%d", class->index);
    append_signs(scene, line, number);
  }
  if (isfinite(class->score) && class->score != -1)
    append_signs(scene, line,
                 g_ascii_formatd(number, sizeof number,
                                 fabsf(class->score) < 1e4f ? "%.2f" : "%.2g", class->score));
}

/* On a plate whose corner is at @y, and as near to @x as keeps it in the picture. */
static void add_line(Scene *scene, const Line *line, int x, int y, int ink, int alpha) {
  int height = scene->style->lettering->height, margin = height / 4;
  int width = line->width + 2 * margin;
  if (line->count == 0)
    return;
  x = MAX(MIN(x, scene->upright.width - width), 0);
  add_fill(scene, (HvRect){x, y, width, height}, ink, alpha);
  HvFigure text = {.kind = HV_FIGURE_TEXT, .ink = hv_ink_for_text_on(ink)};
  for (const HvWord *word = line->words; word < line->words + line->count; word++) {
    HvRect rect = {x + margin + word->bearing, y, word->width, height};
    add(scene, (HvSceneItem){text, NULL, word->offset}, to_frame(scene, rect),
        view_of(scene->style->orientation, rect, rect));
  }
}

/* Above the @box, or else inside it. */
static int top_of_label(const Scene *scene, HvRect box) {
  int height = scene->style->lettering->height;
  return box.y >= height ? box.y - height : MAX(MIN(box.y, scene->upright.height - height), 0);
}

static void add_label(Scene *scene, guint index, HvRect box) {
  const HvObject *object = &g_array_index(scene->objects, HvObject, index);
  Line line = {0};
  if (object->is_tracked) {
    char id[22];
    g_snprintf(id, sizeof id, "#%" G_GUINT64_FORMAT, object->track);
    append_signs(scene, &line, id);
  }
  append_class(scene, &line, &object->class);
  add_line(scene, &line, box.x, top_of_label(scene, box), ink_of(object), HV_OPAQUE);
}

/* Above the label, or else below it. */
static void add_best_class(Scene *scene, guint index, HvRect box) {
  const GArray *classes = scene->classes->pdata[index];
  const HvClass *best = NULL;
  for (guint i = 0; i < classes->len; i++) {
    const HvClass *class = &g_array_index(classes, HvClass, i);
    best = !best || class->score > best->score ? class : best;
  }
  if (!best)
    return;
  Line line = {0};
  int height = scene->style->lettering->height, y = top_of_label(scene, box);
  append_class(scene, &line, best);
  add_line(scene, &line, box.x, y >= height ? y - height : y + height, HV_INK_BLACK, HV_OPAQUE);
}

/* As many as fit, in the lower left corner, since labels gather at the top. */
static void add_classes(Scene *scene) {
  g_autoptr(GArray) classes = hv_classes_collect(scene->frame, NULL);
  int height = scene->style->lettering->height, margin = height / 2;
  int count = MIN((int)classes->len, MAX((scene->upright.height - margin) / height, 1));
  int y = MAX(scene->upright.height - margin - count * height, 0);
  for (int i = 0; i < count; i++) {
    Line line = {0};
    append_class(scene, &line, &g_array_index(classes, HvClass, i));
    add_line(scene, &line, margin, y + i * height, HV_INK_BLACK, CLASSES_ALPHA);
  }
}

/* Objects */

/* The line lies inside the @box. */
static void add_box(Scene *scene, guint index, HvRect box) {
  int ink = ink_of(&g_array_index(scene->objects, HvObject, index));
  int line = scene->line_width, inner = box.height - 2 * line;
  if (MIN(box.width, box.height) <= 2 * line) {
    add_fill(scene, box, ink, HV_OPAQUE);
    return;
  }
  const HvRect sides[] = {{box.x, box.y, box.width, line},
                          {box.x, box.y + line, line, inner},
                          {box.x + box.width - line, box.y + line, line, inner},
                          {box.x, box.y + line + inner, box.width, line}};
  for (guint i = 0; i < G_N_ELEMENTS(sides); i++)
    add_fill(scene, sides[i], ink, HV_OPAQUE);
}

/* The first, which a detector is surest of, ends up on top. */
static void add_each(Scene *scene, void (*add_one)(Scene *, guint, HvRect)) {
  for (guint i = scene->objects->len; i-- > 0;) {
    HvRect box = to_upright(scene, g_array_index(scene->objects, HvObject, i).box);
    if (box.width > 0)
      add_one(scene, i, box);
  }
}

static void clear_item(gpointer item) {
  gst_clear_buffer(&((HvSceneItem *)item)->mask);
}

GArray *hv_scene_compose(const HvSceneStyle *style, GstBuffer *frame, HvRect visible,
                         GError **error) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(HvSceneItem));
  g_autoptr(GArray) objects = hv_objects_collect(frame);
  g_autoptr(GPtrArray) classes = hv_classes_collect_each(frame, objects);
  g_array_set_clear_func(items, clear_item);
  double side = sqrt((double)visible.width * visible.height);
  int line_width = (int)style->line_width ?: MAX((int)lround(side / SIDE_IN_LINES), LEAST_LINE);
  Scene scene = {style, frame, objects, classes, visible, .line_width = line_width, .items = items};
  scene.upright = to_upright(&scene, visible);
  if (style->lettering)
    hv_lettering_begin(style->lettering,
                       CLAMP((int)lround(side / SIDE_IN_LETTERS), LEAST_LETTER, HV_MAX_FONT_SIZE));

  if (style->draw & HV_DRAW_MASKS && !add_masks(&scene, error))
    return NULL;
  if (style->draw & HV_DRAW_BOXES)
    add_each(&scene, add_box);
  if (style->lettering && style->draw & HV_DRAW_LABELS) {
    add_each(&scene, add_best_class);
    add_each(&scene, add_label);
  }
  if (style->lettering && style->draw & HV_DRAW_CLASSES)
    add_classes(&scene);
  return g_steal_pointer(&items);
}
