#include "results/classes.h"

#define SKIPPED_META "GstHipVisionSkippedMeta"

static const GstAnalyticsMtdImpl details_type = {.name = "hipvision-classes"};

/* Followed by the classes. */
typedef struct {
  guint n_rows, n_classes;
  HvClassRow rows[];
} Details;

/* A class without a name is known by its number. */
static GQuark name_of(const HvClass *class) {
  char number[16];
  if (class->label)
    return class->label;
  g_snprintf(number, sizeof number, "%d", class->index);
  return g_quark_from_string(number);
}

void hv_classes_attach(const HvClasses *classes, GstBuffer *buffer) {
  guint described = classes->n_rows <= HV_MAX_ANALYTICS_ROWS ? classes->n_rows : 0;
  gsize rows_size = classes->n_rows * sizeof(HvClassRow),
        classes_size = classes->n_classes * sizeof(HvClass);
  GstAnalyticsRelationMetaInitParams room = {described + 1,
                                             256 + 128 * described + rows_size + 2 * classes_size};
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta(buffer)
          ?: gst_buffer_add_analytics_relation_meta_full(buffer, &room);

  g_autofree GstAnalyticsClsMtd *mtds = g_new0(GstAnalyticsClsMtd, described);
  g_autofree float *scores = g_new(float, classes->n_classes);
  g_autofree GQuark *names = g_new(GQuark, classes->n_classes);
  for (guint r = 0; r < described; r++) {
    const HvClassRow *row = &classes->rows[r];
    for (guint i = 0; i < row->count; i++) {
      scores[i] = classes->classes[row->first + i].score;
      names[i] = name_of(&classes->classes[row->first + i]);
    }
    if (row->count > 0)
      gst_analytics_relation_meta_add_cls_mtd(meta, row->count, scores, names, &mtds[r]);
  }

  GstAnalyticsMtd own;
  Details *details = gst_analytics_relation_meta_add_mtd(
      meta, &details_type, sizeof(Details) + rows_size + GST_ROUND_UP_8(classes_size), &own);
  *details = (Details){classes->n_rows, classes->n_classes};
  if (classes->n_rows > 0)
    memcpy(details->rows, classes->rows, rows_size);
  if (classes->n_classes > 0)
    memcpy(details->rows + classes->n_rows, classes->classes, classes_size);
  for (guint r = 0; r < described; r++) {
    if (mtds[r].meta)
      gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, mtds[r].id,
                                               own.id);
  }
}

gboolean hv_classes_iterate(GstAnalyticsRelationMeta *meta, gpointer *state, HvClasses *classes) {
  GstAnalyticsMtd mtd;
  if (!gst_analytics_relation_meta_iterate(meta, state, (GstAnalyticsMtdType)&details_type, &mtd))
    return FALSE;
  const Details *details = gst_analytics_relation_meta_get_mtd_data(meta, mtd.id);
  *classes = (HvClasses){details->rows, (const HvClass *)(details->rows + details->n_rows),
                         details->n_rows, details->n_classes};
  return TRUE;
}

gboolean hv_classes_cover(const GstAnalyticsClsMtd *mtd) {
  GstAnalyticsMtd details;
  return gst_analytics_relation_meta_get_direct_related(
      mtd->meta, mtd->id, GST_ANALYTICS_REL_TYPE_RELATE_TO, (GstAnalyticsMtdType)&details_type,
      NULL, &details);
}

static const GstMetaInfo *skipped_info(void) {
  static const GstMetaInfo *info;
  if (g_once_init_enter_pointer(&info))
    g_once_init_leave_pointer(&info, (gpointer)gst_meta_register_custom_simple(SKIPPED_META));
  return info;
}

gboolean hv_is_skipped(GstBuffer *frame) {
  return gst_buffer_get_meta(frame, skipped_info()->api) != NULL;
}

void hv_mark_skipped(GstBuffer *frame) {
  if (!hv_is_skipped(frame))
    gst_buffer_add_custom_meta(frame, SKIPPED_META);
}
