#include "tensor/image-caps.h"

#include "error.h"
#include "tensor/caps.h"

static gboolean allows(const GValue *dim, gint64 number) {
  GValue value = G_VALUE_INIT;
  g_value_set_int(g_value_init(&value, G_TYPE_INT), (int)number);
  return gst_value_can_intersect(&value, dim) && gst_value_intersect(NULL, &value, dim);
}

/* Fixes a dimension that is open, as near to @preferred as it may be. */
static void fixate_dim(GstStructure *structure, int index, int preferred) {
  const GValue *dims = gst_structure_get_value(structure, "dims");
  g_autoptr(GstStructure) one = gst_structure_new_empty("one");
  gst_structure_set_value(one, "dim", gst_value_array_get_value(dims, index));
  gst_structure_fixate_field_nearest_int(one, "dim", preferred);
  hv_structure_set_dim(structure, index, gst_structure_get_value(one, "dim"));
}

/* Planar, unless the caps say otherwise or only the last dimension can hold the channels. */
static HvLayout choose_layout(const GstStructure *structure, const GValue *dims) {
  guint rank = gst_value_array_get_size(dims);
  const char *layout = gst_structure_get_string(structure, "layout");
  if (layout)
    return g_str_equal(layout, "packed") ? HV_LAYOUT_PACKED : HV_LAYOUT_PLANAR;
  const GValue *first = gst_value_array_get_value(dims, rank - 3);
  const GValue *last = gst_value_array_get_value(dims, rank - 1);
  gboolean only_last = !gst_value_is_fixed(first) && gst_value_is_fixed(last) &&
                       (allows(last, 1) || allows(last, 3));
  return only_last || !(allows(first, 1) || allows(first, 3)) ? HV_LAYOUT_PACKED : HV_LAYOUT_PLANAR;
}

static void fixate_dims(GstStructure *structure, const HvImageDefaults *defaults) {
  const GValue *dims = gst_structure_get_value(structure, "dims");
  guint rank = GST_VALUE_HOLDS_ARRAY(dims) ? gst_value_array_get_size(dims) : 0;
  if ((rank != 3 && rank != 4) || gst_value_is_fixed(dims))
    return;
  HvImageAxes axes = hv_image_axes(rank, choose_layout(structure, dims));
  if (!gst_structure_has_field(structure, "layout"))
    gst_structure_set(structure, "layout", G_TYPE_STRING,
                      axes.layout == HV_LAYOUT_PLANAR ? "planar" : "packed", NULL);
  if (axes.rows == 0)
    fixate_dim(structure, 0,
               defaults->rows > 1 && allows(gst_value_array_get_value(dims, 0), 0)
                   ? 0
                   : (int)defaults->rows);
  fixate_dim(structure, axes.channels, defaults->channels);
  fixate_dim(structure, axes.height, defaults->height);
  fixate_dim(structure, axes.width, defaults->width);
}

gboolean hv_image_shape_choose(HvShape *shape, const GstStructure *wanted,
                               const HvImageDefaults *defaults, GError **error) {
  g_autoptr(GstStructure) own = gst_structure_copy(wanted);
  if (!gst_structure_has_field(own, "type"))
    gst_structure_set(own, "type", G_TYPE_STRING, "float32", NULL);
  if (!gst_structure_has_field(own, "dims")) {
    HvPort open = {.shape = {.rank = 4, .dims = {1, HV_DIM_FREE, HV_DIM_FREE, HV_DIM_FREE}}};
    g_autoptr(GstStructure) any = hv_port_to_structure(&open);
    hv_structure_allow_any_rows(any);
    gst_structure_set_value(own, "dims", gst_structure_get_value(any, "dims"));
  } else if (GST_VALUE_HOLDS_LIST(gst_structure_get_value(own, "dims"))) {
    gst_structure_set_value(own, "dims",
                            gst_value_list_get_value(gst_structure_get_value(wanted, "dims"), 0));
  }
  gst_structure_fixate_field_string(own, "type", "float32");
  if (gst_structure_has_field(own, "layout"))
    gst_structure_fixate_field_string(own, "layout", "planar");
  fixate_dims(own, defaults);
  gst_structure_fixate(own);

  HvPort port;
  HvImageAxes axes;
  if (!hv_port_from_structure(&port, own, error) || !hv_shape_image_axes(&port.shape, &axes, error))
    return FALSE;
  *shape = port.shape;
  shape->layout = axes.layout;
  gint64 rows = axes.rows < 0 ? 1 : shape->dims[0];
  if (rows != HV_DIM_FREE && defaults->rows == 0)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "Downstream asks for %s, but the number of regions varies: that needs four "
                   "dims, of which the first is 0",
                   hv_shape_text(shape).text);
  if (rows != HV_DIM_FREE && rows != defaults->rows)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "Downstream asks for %s, which holds %" G_GINT64_FORMAT " frames, but "
                   "frames-per-tensor is %u",
                   hv_shape_text(shape).text, rows, defaults->rows);
  return TRUE;
}
