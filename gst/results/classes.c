#include "results/classes.h"

static const GstAnalyticsMtdImpl details_type = {.name = "hipvision-classes"};

/* Followed by the classes. It comes straight after the GstAnalyticsClsMtds of its rows, which holds
 * in a copy too, where ids may differ. */
typedef struct {
  guint n_rows, n_classes, n_mtds;
  gboolean of_objects; /* then each row has an mtd */
  HvClassRow rows[];
} Details;

GQuark hv_class_name(const HvClass *class) {
  char number[16];
  if (class->label || class->index < 0)
    return class->label;
  g_snprintf(number, sizeof number, "%d", class->index);
  return g_quark_from_string(number);
}

GstAnalyticsRelationMeta *hv_results_meta(GstBuffer *buffer, guint mtds, gsize bytes) {
  /* The meta grows in steps of its first size, and copies its square of relations each time. */
  guint order = MAX(mtds, 32);
  GstAnalyticsRelationMetaInitParams room = {order, 128 * (gsize)order + bytes};
  return gst_buffer_add_analytics_relation_meta_full(buffer, &room);
}

gboolean hv_is_object(GstAnalyticsRelationMeta *meta, guint id) {
  GstAnalyticsODMtd mtd;
  return id < gst_analytics_relation_get_length(meta) &&
         gst_analytics_relation_meta_get_od_mtd(meta, id, &mtd);
}

static guint add_mtd(GstAnalyticsRelationMeta *meta, const HvClass *classes, guint count) {
  g_autofree float *scores = g_new(float, count);
  g_autofree GQuark *names = g_new(GQuark, count);
  for (guint i = 0; i < count; i++) {
    scores[i] = classes[i].score;
    names[i] = hv_class_name(&classes[i]);
  }
  GstAnalyticsClsMtd mtd;
  gst_analytics_relation_meta_add_cls_mtd(meta, count, scores, names, &mtd);
  return mtd.id;
}

static gsize size_of(const HvClasses *classes) {
  return sizeof(Details) + classes->n_rows * sizeof(HvClassRow) +
         classes->n_classes * sizeof(HvClass);
}

static void add_details(GstAnalyticsRelationMeta *meta, const HvClasses *classes, guint n_mtds,
                        gboolean of_objects) {
  GstAnalyticsMtd own;
  Details *details = gst_analytics_relation_meta_add_mtd(meta, &details_type,
                                                         GST_ROUND_UP_8(size_of(classes)), &own);
  *details = (Details){classes->n_rows, classes->n_classes, n_mtds, of_objects};
  if (classes->n_rows > 0)
    memcpy(details->rows, classes->rows, classes->n_rows * sizeof(HvClassRow));
  if (classes->n_classes > 0)
    memcpy(details->rows + classes->n_rows, classes->classes, classes->n_classes * sizeof(HvClass));
}

void hv_classes_attach(const HvClasses *classes, GstBuffer *buffer) {
  guint described = classes->n_rows <= HV_MAX_ANALYTICS_ROWS ? classes->n_rows : 0, n_mtds = 0;
  GstAnalyticsRelationMeta *meta = hv_results_meta(buffer, described + 1, 2 * size_of(classes));
  for (guint r = 0; r < described; r++) {
    const HvClassRow *row = &classes->rows[r];
    if (row->count > 0) {
      add_mtd(meta, classes->classes + row->first, row->count);
      n_mtds++;
    }
  }
  add_details(meta, classes, n_mtds, FALSE);
}

void hv_classes_attach_to_objects(const HvClasses *classes, const guint *objects,
                                  GstBuffer *frame) {
  GstAnalyticsRelationMeta *meta = hv_results_meta(frame, 1, 0);
  g_autofree HvClassRow *rows = g_new(HvClassRow, classes->n_rows);
  HvClasses kept = {rows, classes->classes, 0, classes->n_classes};
  for (guint r = 0; r < classes->n_rows; r++) {
    const HvClassRow *row = &classes->rows[r];
    if (row->count == 0 || !hv_is_object(meta, objects[r]))
      continue;
    guint id = add_mtd(meta, classes->classes + row->first, row->count);
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, objects[r],
                                             id);
    rows[kept.n_rows++] = *row;
  }
  add_details(meta, &kept, kept.n_rows, TRUE);
}

static const Details *next_details(GstAnalyticsRelationMeta *meta, gpointer *state, guint *id) {
  GstAnalyticsMtd mtd;
  if (!gst_analytics_relation_meta_iterate(meta, state, (GstAnalyticsMtdType)&details_type, &mtd))
    return NULL;
  *id = mtd.id;
  return gst_analytics_relation_meta_get_mtd_data(meta, mtd.id);
}

static const HvClass *classes_of(const Details *details) {
  return (const HvClass *)(details->rows + details->n_rows);
}

gboolean hv_classes_iterate(GstAnalyticsRelationMeta *meta, gpointer *state, HvClasses *classes) {
  guint id;
  for (const Details *details; (details = next_details(meta, state, &id));) {
    *classes = (HvClasses){details->rows, classes_of(details), details->n_rows, details->n_classes};
    if (!details->of_objects)
      return TRUE;
  }
  return FALSE;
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

/* Those of other elements have no index. */
static void gather_foreign(const GstAnalyticsClsMtd *mtd, GArray *classes) {
  for (gsize i = 0; i < gst_analytics_cls_mtd_get_length(mtd); i++) {
    HvClass class = {-1, gst_analytics_cls_mtd_get_level(mtd, i),
                     gst_analytics_cls_mtd_get_quark(mtd, i)};
    g_array_append_val(classes, class);
  }
}

/* Moves @last to the place among @objects of the one that @mtd was made for. Rows come in the order
 * of their objects, so that is seldom far. */
static gboolean find_owner(const GstAnalyticsClsMtd *mtd, const guint *objects, guint count,
                           guint *last) {
  for (guint tries = 0; tries < count; tries++, *last = (*last + 1) % count) {
    if (gst_analytics_relation_meta_get_relation(mtd->meta, objects[*last], mtd->id))
      return TRUE;
  }
  return FALSE;
}

void hv_classes_gather(GstAnalyticsRelationMeta *meta, const guint *objects, guint count,
                       GArray **classes) {
  gpointer state = NULL, details_state = NULL;
  for (HvClasses own; !objects && hv_classes_iterate(meta, &state, &own);)
    g_array_append_vals(*classes, own.classes, own.n_classes);

  guint details_id = 0, last = 0;
  const Details *details = next_details(meta, &details_state, &details_id);
  GstAnalyticsClsMtd mtd;
  for (state = NULL; gst_analytics_relation_meta_iterate(
           meta, &state, gst_analytics_cls_mtd_get_mtd_type(), &mtd);) {
    while (details && details_id < mtd.id)
      details = next_details(meta, &details_state, &details_id);
    if (!details || details_id - mtd.id > details->n_mtds) {
      for (guint i = 0; i < count; i++) {
        if (objects ? are_related(meta, objects[i], mtd.id) : !belongs_to_an_object(&mtd))
          gather_foreign(&mtd, classes[i]);
      }
    } else if (objects && details->of_objects && find_owner(&mtd, objects, count, &last)) {
      const HvClassRow *row = &details->rows[details->n_mtds - (details_id - mtd.id)];
      g_array_append_vals(classes[last], classes_of(details) + row->first, row->count);
    }
  }
}
