#include "inference/wish.h"

#include <math.h>

#include "error.h"

/* Whether all that leaves @srcpad comes to @sinkpad, with no branch on the way. */
static gboolean leads_only_to(GstPad *srcpad, gconstpointer sinkpad) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(srcpad);
  if (!peer || peer == sinkpad)
    return peer != NULL;
  g_autoptr(GstIterator) links = gst_pad_iterate_internal_links(peer);
  g_auto(GValue) first = G_VALUE_INIT, second = G_VALUE_INIT;
  return links && gst_iterator_next(links, &first) == GST_ITERATOR_OK &&
         gst_iterator_next(links, &second) == GST_ITERATOR_DONE &&
         leads_only_to(g_value_get_object(&first), sinkpad);
}

void hv_wishes_collect(HvWishes *wishes, GstPad *srcpad) {
  *wishes = (HvWishes){.models = g_ptr_array_new_with_free_func((GDestroyNotify)hv_model_unref)};
  g_autoptr(GstQuery) query = gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(HV_WISH_QUERY, "wishes", G_TYPE_POINTER, wishes, NULL));
  gst_pad_peer_query(srcpad, query);
  if (wishes->lane && !leads_only_to(srcpad, wishes->lane_pad))
    g_clear_pointer(&wishes->lane, hv_lane_unref);
}

void hv_wishes_clear(HvWishes *wishes) {
  g_clear_pointer(&wishes->models, g_ptr_array_unref);
  g_clear_pointer(&wishes->lane, hv_lane_unref);
}

static HvWishes *wishes_of(GstQuery *query) {
  return g_value_get_pointer(gst_structure_get_value(gst_query_get_structure(query), "wishes"));
}

void hv_wishes_add(GstQuery *query, HvModel *model, HvLane *lane, GstPad *sinkpad) {
  HvWishes *wishes = wishes_of(query);
  g_ptr_array_add(wishes->models, hv_model_ref(model));
  if (!wishes->lane) {
    wishes->lane = hv_lane_ref(lane);
    wishes->lane_pad = sinkpad;
  }
}

gboolean hv_wishes_forward(GstQuery *query, GstPad *srcpad, gboolean clamps) {
  HvWishes *wishes = wishes_of(query);
  guint before = wishes->models->len;
  gst_pad_peer_query(srcpad, query);
  if (clamps && wishes->models->len > before)
    wishes->clamped = wishes->models->pdata[before];
  return FALSE;
}

void hv_wishes_add_ranking(GstQuery *query, const char *tensor, guint top_k,
                           HvActivation activation) {
  HvWishes *wishes = wishes_of(query);
  wishes->top_k = top_k;
  wishes->activation = activation;
  wishes->tensor = g_quark_from_string(tensor);
}

HvRanking hv_wishes_ranking(const HvWishes *wishes, const HvModel *model, const HvPlan *plan,
                            const HvPort *outputs, guint first, guint count) {
  for (guint i = first; i < first + count; i++) {
    gint64 rows, classes;
    if ((count == 1 || outputs[i].id == wishes->tensor) &&
        hv_shape_rows_of_classes(&plan->outputs[i].row, &rows, &classes, NULL) && rows == 1)
      return (HvRanking){i,
                         {.classes = (int)classes,
                          .k = (int)MIN(wishes->top_k, classes),
                          .activation = wishes->activation == HV_ACTIVATION_AUTO
                                            ? model->outputs[i].activation
                                            : wishes->activation}};
  }
  return (HvRanking){0};
}

static gboolean survives_clamp(const HvPreprocess *preprocess) {
  for (int i = 0; i < 6; i++) {
    double value =
        (i % 2 * 255 * preprocess->scale - preprocess->mean[i / 2]) / preprocess->std[i / 2];
    if (fabs(value - 0.5) > 0.501)
      return FALSE;
  }
  return TRUE;
}

gboolean hv_wishes_resolve(const HvWishes *wishes, const HvPreprocess *user, HvPreprocess *result,
                           GError **error) {
  *result = *user;
  for (guint i = 0; i < wishes->models->len; i++) {
    const HvModel *model = wishes->models->pdata[i], *first = wishes->models->pdata[0];
    HvPreprocess own = model->preprocess;
    hv_preprocess_merge(&own, user);
    if (HV_TYPE_IS_FLOAT(model->input.shape.type) && !(own.stated & HV_STATED_NORMALISATION))
      return hv_fail(
          error, HV_ERROR_SETTINGS,
          "Nothing says how the input of %s is normalised. Set scale, mean and std on "
          "hiptensorconvert as in training, where a value is (pixel * scale - mean) / std, "
          "or put a .modelinfo or the model's config beside it%s",
          model->path,
          model->has_foreign_config ? ". The config there has another size and other classes" : "");
    if (model == wishes->clamped && HV_TYPE_IS_FLOAT(model->input.shape.type) &&
        !survives_clamp(&own))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "hipbrightness would clamp the normalised input of %s to 0..1. Put it before "
                     "hiptensorconvert, or set alpha and beta there",
                     model->path);
    if (i > 0 && !hv_preprocess_equal(&own, result))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "%s and %s need different preprocessing: give each its own hiptensorconvert",
                     first->path, model->path);
    *result = own;
  }
  return TRUE;
}
