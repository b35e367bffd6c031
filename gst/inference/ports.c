#include "inference/ports.h"

#include "error.h"
#include "tensor/caps.h"

/* Whether the first dimension counts rows that are run apart, rather than being part of one. */
static gboolean has_rows(const HvModel *model) {
  const HvShape *input = &model->input.shape;
  if (input->rank < 2)
    return FALSE;
  for (guint i = 0; i < model->n_outputs && input->dims[0] > 1; i++) {
    const HvModelPort *output = &model->outputs[i];
    if (!output->ranked || output->shape.rank == 0 || output->shape.dims[0] != input->dims[0])
      return FALSE;
  }
  return input->rank != 3 || input->layout == HV_LAYOUT_UNKNOWN;
}

/* One row first: a source that merely fixates these caps must not claim that its rows vary, or its
 * frames would pass as having no regions. */
static void allow_regions(GstStructure *structure) {
  g_auto(GValue) rows = G_VALUE_INIT;
  gst_value_deserialize(g_value_init(&rows, GST_TYPE_LIST), "{1,0}");
  hv_structure_set_dim(structure, 0, &rows);
}

GstCaps *hv_model_input_caps(const HvModel *model, gboolean on_frame) {
  HvPort open = {.id = on_frame ? g_quark_from_static_string(HV_ID_INPUT) : 0,
                 .shape = model->input.shape};
  if (has_rows(model))
    open.shape.dims[0] = 1;
  HvPort sized = open;
  if (open.shape.layout != HV_LAYOUT_UNKNOWN && model->width > 0) {
    HvImageAxes axes = hv_image_axes(open.shape.rank, open.shape.layout);
    gint64 *dims = sized.shape.dims;
    dims[axes.width] = dims[axes.width] == HV_DIM_FREE ? model->width : dims[axes.width];
    dims[axes.height] = dims[axes.height] == HV_DIM_FREE ? model->height : dims[axes.height];
  }
  GstCaps *caps = gst_caps_new_empty();
  const HvPort *ports[] = {&sized, &open};
  for (guint i = 0; i < G_N_ELEMENTS(ports); i++) {
    GstStructure *structure = hv_port_to_structure(ports[i]);
    if (has_rows(model))
      (on_frame ? allow_regions : hv_structure_allow_any_rows)(structure);
    caps = gst_caps_merge_structure(caps, structure);
  }
  return caps;
}

gboolean hv_plan_spec_fit(HvPlanSpec *spec, const HvShape *shape, GError **error) {
  const HvShape *input = &spec->model->input.shape;
  HvShape pattern = *input;
  gboolean rows = has_rows(spec->model);
  if (rows)
    pattern.dims[0] = HV_DIM_FREE;
  if (!hv_shape_matches(shape, &pattern) || shape->rank == 0 ||
      (!rows && shape->dims[0] == HV_DIM_FREE))
    return hv_fail(error, HV_ERROR_FORMAT, "%s takes %s, but the tensor is %s", spec->model->path,
                   hv_shape_text(input).text, hv_shape_text(shape).text);
  spec->row = *shape;
  spec->row.dims[0] = rows ? 1 : shape->dims[0];
  spec->fixed_size = rows ? MAX(input->dims[0], 0) : 1;
  return TRUE;
}

gint64 hv_plan_spec_count_rows(const HvPlanSpec *spec, const HvShape *shape) {
  return shape->dims[0] == HV_DIM_FREE ? HV_DIM_FREE : shape->dims[0] / spec->row.dims[0];
}

int hv_model_find_output(const HvModel *model, const char *name, GError **error) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (guint i = 0; i < model->n_outputs; i++) {
    if (name ? g_str_equal(name, model->outputs[i].name) : model->n_outputs == 1)
      return (int)i;
    g_string_append_printf(names, "%s%s", i ? ", " : "", model->outputs[i].name);
  }
  if (name)
    hv_fail(error, HV_ERROR_SETTINGS, "%s has no output called %s, only: %s", model->path, name,
            names->str);
  else
    hv_fail(error, HV_ERROR_SETTINGS,
            "A payload is one tensor: set output to one of those of %s: %s", model->path,
            names->str);
  return -1;
}

HvPort hv_model_output_port(const HvModel *model, const HvPlan *plan, guint index, gint64 rows,
                            gboolean on_frame) {
  const HvModelPort *output = &model->outputs[index];
  HvPort port = {g_quark_from_string(output->id ?: output->name), plan->outputs[index].row,
                 on_frame && output->column_major};
  gint64 lines, classes;
  if (on_frame && !output->id && model->n_outputs == 1 &&
      hv_shape_rows_of_classes(&port.shape, &lines, &classes, NULL) && lines == 1) {
    port.id = g_quark_from_static_string(output->activation == HV_ACTIVATION_NONE ? HV_ID_SCORES
                                                                                  : HV_ID_LOGITS);
    port.shape = (HvShape){.type = port.shape.type, .rank = 2, .dims = {1, classes}};
  }
  HvShape *shape = &port.shape;
  if (rows != 1 && shape->dims[0] != 1 && shape->rank < HV_MAX_RANK) {
    memmove(shape->dims + 1, shape->dims, shape->rank++ * sizeof *shape->dims);
    shape->dims[0] = 1;
  }
  shape->dims[0] = rows == HV_DIM_FREE ? HV_DIM_FREE : shape->dims[0] * rows;
  return port;
}

HvShape hv_port_shape_for(const HvPort *port, const HvShape *row, gint64 rows) {
  HvShape shape = port->shape;
  shape.dims[0] =
      rows * (hv_shape_count(row, 0, row->rank) / hv_shape_count(&shape, 1, shape.rank));
  return shape;
}

const char *hv_model_output_group(const HvModel *model, const HvPort *ports) {
  return model->group_id
             ?: model->n_outputs == 1 ? g_quark_to_string(ports->id)
                                      : "hipvision-outputs";
}
