#include "results/objects.h"

/* A GstAnalyticsODMtd has no room for its class's index, so those go beside them in the meta. */
static const GstAnalyticsMtdImpl indices_type = {.name = "hipvision-object-indices"};

typedef struct {
  guint first_id, count;
  int index[];
} Indices;

void hv_objects_attach(HvObject *objects, guint count, GstBuffer *frame) {
  if (count == 0)
    return;
  GstAnalyticsRelationMetaInitParams room = {count + 1, 256 + 128 * (gsize)count};
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame)
                                       ?: gst_buffer_add_analytics_relation_meta_full(frame, &room);
  for (HvObject *object = objects; object < objects + count; object++) {
    GstAnalyticsODMtd mtd;
    HvRect box = object->box;
    gst_analytics_relation_meta_add_od_mtd(meta, object->class.label, box.x, box.y, box.width,
                                           box.height, object->class.score, &mtd);
    object->id = mtd.id;
  }
  GstAnalyticsMtd own;
  Indices *indices = gst_analytics_relation_meta_add_mtd(
      meta, &indices_type, GST_ROUND_UP_8(sizeof *indices + count * sizeof(int)), &own);
  *indices = (Indices){objects->id, count};
  for (guint i = 0; i < count; i++)
    indices->index[i] = objects[i].class.index;
}

static int index_of(const GstAnalyticsODMtd *object) {
  GstAnalyticsMtd mtd;
  for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
           object->meta, &state, (GstAnalyticsMtdType)&indices_type, &mtd);) {
    const Indices *indices = gst_analytics_relation_meta_get_mtd_data(mtd.meta, mtd.id);
    if (object->id - indices->first_id < indices->count)
      return indices->index[object->id - indices->first_id];
  }
  return -1;
}

GArray *hv_objects_collect(GstBuffer *frame) {
  GArray *objects = g_array_new(FALSE, FALSE, sizeof(HvObject));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  GstAnalyticsODMtd mtd;
  for (gpointer state = NULL;
       meta && gst_analytics_relation_meta_iterate(meta, &state,
                                                   gst_analytics_od_mtd_get_mtd_type(), &mtd);) {
    HvObject object = {.id = mtd.id,
                       .class = {index_of(&mtd), 0, gst_analytics_od_mtd_get_obj_type(&mtd)}};
    HvRect *box = &object.box;
    gst_analytics_od_mtd_get_location(&mtd, &box->x, &box->y, &box->width, &box->height,
                                      &object.class.score);
    GstAnalyticsTrackingMtd track;
    object.is_tracked =
        gst_analytics_relation_meta_get_direct_related(meta, mtd.id, GST_ANALYTICS_REL_TYPE_ANY,
                                                       gst_analytics_tracking_mtd_get_mtd_type(),
                                                       NULL, &track) &&
        gst_analytics_tracking_mtd_get_info(&track, &object.track, NULL, NULL, NULL);
    g_array_append_val(objects, object);
  }
  return objects;
}

static gboolean are_related(GstAnalyticsRelationMeta *meta, guint a, guint b) {
  return gst_analytics_relation_meta_get_relation(meta, a, b) ||
         gst_analytics_relation_meta_get_relation(meta, b, a);
}

static gboolean belongs_to_an_object(const GstAnalyticsClsMtd *mtd) {
  GstAnalyticsODMtd object;
  for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
           mtd->meta, &state, gst_analytics_od_mtd_get_mtd_type(), &object);) {
    if (are_related(mtd->meta, object.id, mtd->id))
      return TRUE;
  }
  return FALSE;
}

GArray *hv_classes_collect(GstBuffer *frame, const HvObject *object) {
  GArray *classes = g_array_new(FALSE, FALSE, sizeof(HvClass));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  if (!meta)
    return classes;
  gpointer state = NULL;
  for (HvClasses own; !object && hv_classes_iterate(meta, &state, &own);)
    g_array_append_vals(classes, own.classes, own.n_classes);

  /* Those of other elements have no index. */
  GstAnalyticsClsMtd mtd;
  for (state = NULL; gst_analytics_relation_meta_iterate(
           meta, &state, gst_analytics_cls_mtd_get_mtd_type(), &mtd);) {
    if (hv_classes_cover(&mtd) ||
        (object ? !are_related(meta, object->id, mtd.id) : belongs_to_an_object(&mtd)))
      continue;
    for (gsize i = 0; i < gst_analytics_cls_mtd_get_length(&mtd); i++) {
      HvClass class = {-1, gst_analytics_cls_mtd_get_level(&mtd, i),
                       gst_analytics_cls_mtd_get_quark(&mtd, i)};
      g_array_append_val(classes, class);
    }
  }
  return classes;
}
