#include "inference/wish.h"

#include "error.h"

void hv_wishes_collect(HvWishes *wishes, GstPad *srcpad) {
  *wishes = (HvWishes){g_ptr_array_new_with_free_func((GDestroyNotify)hv_model_unref), NULL};
  g_autoptr(GstQuery) query = gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(HV_WISH_QUERY, "wishes", G_TYPE_POINTER, wishes, NULL));
  gst_pad_peer_query(srcpad, query);
}

void hv_wishes_clear(HvWishes *wishes) {
  g_clear_pointer(&wishes->models, g_ptr_array_unref);
  g_clear_pointer(&wishes->lane, hv_lane_unref);
}

void hv_wishes_add(GstQuery *query, HvModel *model, HvLane *lane) {
  HvWishes *wishes;
  if (!gst_structure_get(gst_query_get_structure(query), "wishes", G_TYPE_POINTER, &wishes, NULL))
    return;
  g_ptr_array_add(wishes->models, hv_model_ref(model));
  g_clear_pointer(&wishes->lane, hv_lane_unref);
  if (wishes->models->len == 1)
    wishes->lane = hv_lane_ref(lane);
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
          "or put a .modelinfo or the model's config beside it",
          model->path);
    if (i > 0 && !hv_preprocess_equal(&own, result))
      return hv_fail(error, HV_ERROR_SETTINGS,
                     "%s and %s need different preprocessing: give each its own hiptensorconvert",
                     first->path, model->path);
    *result = own;
  }
  return TRUE;
}
