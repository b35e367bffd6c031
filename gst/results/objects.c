#include "results/objects.h"

/* A GstAnalyticsODMtd has no room for its class's index, so it is related to an HvClass, which the
 * objects of that class share. Relations last in a copy, where ids may differ. */
static const GstAnalyticsMtdImpl class_type = {.name = "hipvision-object-class"};
static const GstAnalyticsMtdImpl batch_type = {.name = "hipvision-batch-objects"};

typedef struct {
  guint count;
  HvObject objects[];
} Batch;

static gpointer class_key(const HvClass *class) {
  return GSIZE_TO_POINTER((gsize)((guint64)class->label << 32 | (guint)class->index));
}

void hv_objects_attach(HvObject *objects, guint count, GstBuffer *frame) {
  if (count == 0)
    return;
  GstAnalyticsRelationMeta *meta = hv_results_meta(frame, count + MIN(count, 32), 0);
  /* The classes go first, since the search for a relation starts at the first id. */
  g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
  for (HvObject *object = objects; object < objects + count; object++) {
    GstAnalyticsMtd mtd;
    if (g_hash_table_contains(classes, class_key(&object->class)))
      continue;
    HvClass *class =
        gst_analytics_relation_meta_add_mtd(meta, &class_type, GST_ROUND_UP_8(sizeof *class), &mtd);
    *class = object->class;
    g_hash_table_insert(classes, class_key(class), GUINT_TO_POINTER(mtd.id));
  }
  for (HvObject *object = objects; object < objects + count; object++) {
    GstAnalyticsODMtd mtd;
    HvRect box = object->box;
    gst_analytics_relation_meta_add_od_mtd(meta, hv_class_name(&object->class), box.x, box.y,
                                           box.width, box.height, object->class.score, &mtd);
    object->id = mtd.id;
    gst_analytics_relation_meta_set_relation(
        meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, mtd.id,
        GPOINTER_TO_UINT(g_hash_table_lookup(classes, class_key(&object->class))));
  }
}

void hv_objects_attach_batch(HvObject *objects, guint count, const HvClassRow *rows, guint n_rows,
                             GstBuffer *payload) {
  if (count <= HV_MAX_OBJECTS)
    hv_objects_attach(objects, count, payload);
  hv_classes_attach(&(HvClasses){.rows = rows, .n_rows = n_rows}, payload);
  GstAnalyticsMtd mtd;
  Batch *batch = gst_analytics_relation_meta_add_mtd(hv_results_meta(payload, 1, 0), &batch_type,
                                                     sizeof *batch + count * sizeof *objects, &mtd);
  batch->count = count;
  memcpy(batch->objects, objects, count * sizeof *objects);
}

void hv_object_set_parent(GstBuffer *frame, guint child, guint parent) {
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  if (parent >= child || !hv_is_object(meta, parent))
    return;
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN, parent, child);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF, child, parent);
}

static gboolean find_first(GstAnalyticsRelationMeta *meta, GstAnalyticsMtdType type,
                           GstAnalyticsMtd *mtd) {
  gpointer state = NULL;
  return gst_analytics_relation_meta_iterate(meta, &state, type, mtd);
}

static gboolean find_related(const GstAnalyticsODMtd *object, GstAnalyticsMtdType type,
                             GstAnalyticsMtd *mtd) {
  return gst_analytics_relation_meta_get_direct_related(
      object->meta, object->id, GST_ANALYTICS_REL_TYPE_ANY, type, NULL, mtd);
}

GArray *hv_objects_collect(GstBuffer *frame) {
  GArray *objects = g_array_new(FALSE, FALSE, sizeof(HvObject));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  GstAnalyticsMtd mtd, other;
  if (!meta)
    return objects;
  if (find_first(meta, (GstAnalyticsMtdType)&batch_type, &mtd)) {
    const Batch *batch = gst_analytics_relation_meta_get_mtd_data(meta, mtd.id);
    return g_array_append_vals(objects, batch->objects, batch->count);
  }
  /* A search that finds nothing reads an object's whole row of relations. */
  gboolean has_classes = find_first(meta, (GstAnalyticsMtdType)&class_type, &mtd);
  gboolean has_tracks = find_first(meta, gst_analytics_tracking_mtd_get_mtd_type(), &mtd);
  for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
           meta, &state, gst_analytics_od_mtd_get_mtd_type(), &mtd);) {
    HvObject object = {.id = mtd.id, .class = {-1, 0, gst_analytics_od_mtd_get_obj_type(&mtd)}};
    if (has_classes && find_related(&mtd, (GstAnalyticsMtdType)&class_type, &other))
      object.class = *(const HvClass *)gst_analytics_relation_meta_get_mtd_data(meta, other.id);
    HvRect *box = &object.box;
    gst_analytics_od_mtd_get_location(&mtd, &box->x, &box->y, &box->width, &box->height,
                                      &object.class.score);
    object.is_tracked =
        has_tracks && find_related(&mtd, gst_analytics_tracking_mtd_get_mtd_type(), &other) &&
        gst_analytics_tracking_mtd_get_info(&other, &object.track, NULL, NULL, NULL);
    g_array_append_val(objects, object);
  }
  return objects;
}

GArray *hv_classes_collect(GstBuffer *frame, const HvObject *object) {
  GArray *classes = g_array_new(FALSE, FALSE, sizeof(HvClass));
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta(frame);
  if (meta)
    hv_classes_gather(meta, object ? &object->id : NULL, 1, &classes);
  return classes;
}

GPtrArray *hv_classes_collect_each(GstBuffer *frame, const GArray *objects) {
  GPtrArray *classes = g_ptr_array_new_full(objects->len, (GDestroyNotify)g_array_unref);
  g_autofree guint *ids = g_new(guint, objects->len);
  for (guint i = 0; i < objects->len; i++) {
    ids[i] = g_array_index(objects, HvObject, i).id;
    g_ptr_array_add(classes, g_array_new(FALSE, FALSE, sizeof(HvClass)));
  }
  if (objects->len > 0)
    hv_classes_gather(gst_buffer_get_analytics_relation_meta(frame), ids, objects->len,
                      (GArray **)classes->pdata);
  return classes;
}
