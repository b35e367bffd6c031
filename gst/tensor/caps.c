#include "tensor/caps.h"

#include "error.h"

static const char *const layout_names[] = {NULL, "planar", "packed"};

gboolean hv_is_payload(const GstStructure *structure) {
  return gst_structure_has_name(structure, HV_TENSOR_CAPS);
}

gboolean hv_caps_are_payload(const GstCaps *caps) {
  return hv_is_payload(gst_caps_get_structure(caps, 0));
}

/* An array cannot mix types, so one dimension that needs 64 bits widens the others. */
static void append_dim(GValue *dims, const GValue *dim, gboolean wide) {
  GValue widened = G_VALUE_INIT;
  if (wide && G_VALUE_HOLDS_INT(dim))
    g_value_set_int64(g_value_init(&widened, G_TYPE_INT64), g_value_get_int(dim));
  else if (wide && GST_VALUE_HOLDS_INT_RANGE(dim))
    gst_value_set_int64_range(g_value_init(&widened, GST_TYPE_INT64_RANGE),
                              gst_value_get_int_range_min(dim), gst_value_get_int_range_max(dim));
  else
    gst_value_init_and_copy(&widened, dim);
  gst_value_array_append_and_take_value(dims, &widened);
}

GstStructure *hv_port_to_structure(const HvPort *port) {
  const HvShape *shape = &port->shape;
  gboolean wide = FALSE;
  for (guint i = 0; i < shape->rank; i++)
    wide |= shape->dims[i] > G_MAXINT;
  GValue dims = G_VALUE_INIT;
  gst_value_array_init(&dims, shape->rank);
  for (guint i = 0; i < shape->rank; i++) {
    g_auto(GValue) dim = G_VALUE_INIT;
    if (shape->dims[i] == HV_DIM_FREE && i > 0)
      gst_value_set_int_range(g_value_init(&dim, GST_TYPE_INT_RANGE), 1, G_MAXINT);
    else if (shape->dims[i] > G_MAXINT)
      g_value_set_int64(g_value_init(&dim, G_TYPE_INT64), shape->dims[i]);
    else
      g_value_set_int(g_value_init(&dim, G_TYPE_INT), (int)MAX(shape->dims[i], 0));
    append_dim(&dims, &dim, wide);
  }
  GstStructure *structure =
      gst_structure_new(HV_TENSOR_CAPS, "type", G_TYPE_STRING, hv_type_name(shape->type), NULL);
  gst_structure_take_value(structure, "dims", &dims);
  gst_structure_set(structure, "dims-order", G_TYPE_STRING,
                    port->column_major ? "col-major" : "row-major", NULL);
  if (shape->layout != HV_LAYOUT_UNKNOWN)
    gst_structure_set(structure, "layout", G_TYPE_STRING, layout_names[shape->layout], NULL);
  if (port->id)
    gst_structure_set(structure, "tensor-id", G_TYPE_STRING, g_quark_to_string(port->id), NULL);
  return structure;
}

void hv_structure_set_dim(GstStructure *structure, guint index, const GValue *dim) {
  const GValue *old = gst_structure_get_value(structure, "dims");
  guint rank = gst_value_array_get_size(old);
  gboolean wide = FALSE;
  for (guint i = 0; i < rank; i++)
    wide |= G_VALUE_HOLDS_INT64(gst_value_array_get_value(old, i));
  GValue dims = G_VALUE_INIT;
  gst_value_array_init(&dims, rank);
  for (guint i = 0; i < rank; i++)
    append_dim(&dims, i == index ? dim : gst_value_array_get_value(old, i), wide);
  gst_structure_take_value(structure, "dims", &dims);
}

void hv_structure_allow_any_rows(GstStructure *structure) {
  GValue rows = G_VALUE_INIT;
  gst_value_set_int_range(g_value_init(&rows, GST_TYPE_INT_RANGE), 0, G_MAXINT);
  hv_structure_set_dim(structure, 0, &rows);
}

static const char *read_dims(HvShape *shape, const GValue *dims) {
  if (!GST_VALUE_HOLDS_ARRAY(dims))
    return "need dims, such as dims=<1,3,224,224>";
  shape->rank = gst_value_array_get_size(dims);
  if (shape->rank > HV_MAX_RANK)
    return "have more dims than the limit of " G_STRINGIFY(HV_MAX_RANK);
  for (guint i = 0; i < shape->rank; i++) {
    const GValue *dim = gst_value_array_get_value(dims, i);
    gint64 size = G_VALUE_HOLDS_INT(dim)     ? g_value_get_int(dim)
                  : G_VALUE_HOLDS_INT64(dim) ? g_value_get_int64(dim)
                                             : -1;
    if (size < (i > 0))
      return "need dims that are whole numbers (int or gint64) above 0, or a first of 0 where it "
             "varies";
    shape->dims[i] = size ?: HV_DIM_FREE;
  }
  return NULL;
}

static const char *read_port(HvPort *port, const GstStructure *structure) {
  const char *layout = gst_structure_get_string(structure, "layout");
  const char *order = gst_structure_get_string(structure, "dims-order");
  *port = (HvPort){.id = g_quark_from_string(gst_structure_get_string(structure, "tensor-id")),
                   .column_major = g_strcmp0(order, "col-major") == 0};
  for (HvLayout l = HV_LAYOUT_PLANAR; l <= HV_LAYOUT_PACKED; l++) {
    if (g_strcmp0(layout, layout_names[l]) == 0)
      port->shape.layout = l;
  }
  if (gst_structure_has_field(structure, "layout") && port->shape.layout == HV_LAYOUT_UNKNOWN)
    return "have a layout other than planar or packed";
  if (order && !port->column_major && !g_str_equal(order, "row-major"))
    return "have an unknown dims-order";
  if (!hv_type_from_name(gst_structure_get_string(structure, "type"), &port->shape.type))
    return "need a type: float16, bfloat16, float32, float64, bool, or int8 to uint64";
  return read_dims(&port->shape, gst_structure_get_value(structure, "dims"));
}

static gboolean fail_on(const GstStructure *structure, const char *fault, GError **error) {
  g_autofree char *text = gst_structure_to_string(structure);
  return hv_fail(error, HV_ERROR_FORMAT, "The tensor's caps %s: %s", fault, text);
}

gboolean hv_port_from_structure(HvPort *port, const GstStructure *structure, GError **error) {
  const char *fault = read_port(port, structure);
  return fault ? fail_on(structure, fault, error) : hv_shape_check_size(&port->shape, error);
}

/* A tensor on the frame, as pointers into the video's structure. */
typedef struct {
  const char *group, *id;
  const GstCaps *caps;
} Rider;

static GArray *list_riders(const GstStructure *video) {
  GArray *riders = g_array_new(FALSE, FALSE, sizeof(Rider));
  const GValue *field = gst_structure_get_value(video, "tensors");
  const GstStructure *groups =
      GST_VALUE_HOLDS_STRUCTURE(field) ? gst_value_get_structure(field) : NULL;
  for (int g = 0; groups && g < gst_structure_n_fields(groups); g++) {
    const char *group = gst_structure_nth_field_name(groups, g);
    const GValue *members = gst_structure_get_value(groups, group);
    for (guint m = 0;
         GST_VALUE_HOLDS_UNIQUE_LIST(members) && m < gst_value_unique_list_get_size(members); m++) {
      const GValue *member = gst_value_unique_list_get_value(members, m);
      Rider rider = {group, NULL, GST_VALUE_HOLDS_CAPS(member) ? gst_value_get_caps(member) : NULL};
      if (!rider.caps || gst_caps_get_size(rider.caps) == 0)
        continue;
      rider.id = gst_structure_get_string(gst_caps_get_structure(rider.caps, 0), "tensor-id");
      g_array_append_val(riders, rider);
    }
  }
  return riders;
}

static void add_rider(GstStructure *groups, const Rider *rider) {
  const GValue *old = gst_structure_get_value(groups, rider->group);
  GValue members = G_VALUE_INIT, member = G_VALUE_INIT;
  g_value_init(&members, GST_TYPE_UNIQUE_LIST);
  if (old)
    g_value_copy(old, &members);
  gst_value_set_caps(g_value_init(&member, GST_TYPE_CAPS), rider->caps);
  gst_value_unique_list_append_and_take_value(&members, &member);
  gst_structure_take_value(groups, rider->group, &members);
}

/* Rewrites the "tensors" field without the tensor @removed, and with @added. */
static void edit_riders(GstStructure *video, const char *removed, const Rider *added) {
  g_autoptr(GArray) riders = list_riders(video);
  g_autoptr(GstStructure) groups = gst_structure_new_empty("tensorgroups");
  for (guint i = 0; i < riders->len; i++) {
    const Rider *rider = &g_array_index(riders, Rider, i);
    if (!removed || g_strcmp0(rider->id, removed) != 0)
      add_rider(groups, rider);
  }
  if (added)
    add_rider(groups, added);
  if (gst_structure_n_fields(groups) > 0)
    gst_structure_set(video, "tensors", GST_TYPE_STRUCTURE, groups, NULL);
  else
    gst_structure_remove_field(video, "tensors");
}

static const Rider *choose_rider(const GArray *riders, const char *id) {
  const Rider *chosen = NULL;
  guint in_last_group = 0;
  for (guint i = riders->len; i-- > 0;) {
    const Rider *rider = &g_array_index(riders, Rider, i);
    if (id ? g_strcmp0(rider->id, id) != 0 : chosen && rider->group != chosen->group)
      continue;
    if (id || g_strcmp0(rider->id, HV_ID_LOGITS) == 0 || g_strcmp0(rider->id, HV_ID_SCORES) == 0)
      return rider;
    chosen = rider;
    in_last_group++;
  }
  return in_last_group == 1 ? chosen : NULL;
}

gboolean hv_caps_find_tensor(const GstCaps *caps, const char *id, HvPort *port, GError **error) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  if (hv_is_payload(structure))
    return hv_port_from_structure(port, structure, error) &&
           (!port->column_major || fail_on(structure, "need dims-order=row-major", error));

  g_autoptr(GArray) riders = list_riders(structure);
  const Rider *rider = choose_rider(riders, id);
  if (rider)
    return hv_port_from_structure(port, gst_caps_get_structure(rider->caps, 0), error);
  if (riders->len == 0)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The frames carry no tensor. hiptensorconvert makes one from a frame, and "
                   "hipinference one from that");
  g_autoptr(GString) ids = g_string_new(NULL);
  for (guint i = 0; i < riders->len; i++)
    g_string_append_printf(ids, "%s%s", i ? ", " : "", g_array_index(riders, Rider, i).id ?: "?");
  return hv_fail(error, HV_ERROR_SETTINGS,
                 "Set the property tensor to one of those on the frames: %s%s%s", ids->str,
                 id ? ". There is no " : "", id ?: "");
}

GstCaps *hv_structure_get_tensor(const GstStructure *structure) {
  if (hv_is_payload(structure))
    return gst_caps_new_full(gst_structure_copy(structure), NULL);
  g_autoptr(GArray) riders = list_riders(structure);
  return riders->len ? gst_caps_copy(g_array_index(riders, Rider, riders->len - 1).caps) : NULL;
}

void hv_caps_remove_tensor(GstCaps *caps, GQuark id) {
  for (guint i = 0; i < gst_caps_get_size(caps); i++)
    edit_riders(gst_caps_get_structure(caps, i), g_quark_to_string(id), NULL);
}

void hv_caps_add_tensor(GstCaps *caps, const char *group, const GstCaps *tensor) {
  Rider rider = {group, gst_structure_get_string(gst_caps_get_structure(tensor, 0), "tensor-id"),
                 tensor};
  for (guint i = 0; i < gst_caps_get_size(caps); i++)
    edit_riders(gst_caps_get_structure(caps, i), rider.id, &rider);
}

GstCaps *hv_caps_replace_tensor(const GstCaps *caps, GQuark consumed, const char *group,
                                const HvPort *made, guint n_made) {
  if (hv_caps_are_payload(caps)) {
    HvPort port = {.shape = made->shape};
    return gst_caps_new_full(hv_port_to_structure(&port), NULL);
  }
  GstCaps *result = gst_caps_copy(caps);
  hv_caps_remove_tensor(result, consumed);
  for (guint i = 0; i < n_made; i++) {
    g_autoptr(GstCaps) tensor = gst_caps_new_full(hv_port_to_structure(&made[i]), NULL);
    hv_caps_add_tensor(result, group, tensor);
  }
  return result;
}
