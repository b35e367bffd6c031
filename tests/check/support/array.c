#include "array.h"

const Type types[N_TYPES] = {
    {"bool", 1, 0, FALSE},    {"uint8", 1, 0, FALSE},   {"int8", 1, 0, TRUE},
    {"uint16", 2, 0, FALSE},  {"int16", 2, 0, TRUE},    {"uint32", 4, 0, FALSE},
    {"int32", 4, 0, TRUE},    {"uint64", 8, 0, FALSE},  {"int64", 8, 0, TRUE},
    {"float16", 2, 10, TRUE}, {"bfloat16", 2, 7, TRUE}, {"float32", 4, 23, TRUE},
    {"float64", 8, 52, TRUE},
};

GstCaps *tensor_caps(const char *description) {
  g_auto(GStrv) words = g_strsplit(description, " ", 2);
  g_autofree char *text = g_strdup_printf("tensor/strided,type=%s,dims=%s", words[0], words[1]);
  GstCaps *caps = gst_caps_from_string(text);
  fail_unless(caps, "%s", text);
  return caps;
}

static Array *array_without_data(const GstCaps *caps) {
  const GstStructure *structure = gst_caps_get_structure(caps, 0);
  const GValue *dims = gst_structure_get_value(structure, "dims");
  Array *array = g_new0(Array, 1);
  for (int i = 0; i < N_TYPES; i++) {
    if (g_strcmp0(gst_structure_get_string(structure, "type"), types[i].name) == 0)
      array->type = &types[i];
  }
  g_assert(array->type && dims);
  array->rank = (int)gst_value_array_get_size(dims);
  array->count = 1;
  for (int i = 0; i < array->rank; i++)
    array->count *= array->dims[i] = g_value_get_int(gst_value_array_get_value(dims, i));
  return array;
}

Array *array_new(const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *description = g_strdup_vprintf(format, args);
  va_end(args);
  g_autoptr(GstCaps) caps = tensor_caps(description);
  Array *array = array_without_data(caps);
  array->data = g_malloc0_n(array->count + 1, array->type->size);
  return array;
}

void array_free(Array *array) {
  g_free(array->data);
  g_free(array);
}

Array *array_of(const char *description, const char *values) {
  Array *array = array_new("%s", description);
  g_auto(GStrv) words = g_strsplit(values, " ", -1);
  fail_unless_equals_int64(g_strv_length(words), array->count);
  for (gint64 i = 0; i < array->count; i++)
    array_set(array, i, g_ascii_strtod(words[i], NULL));
  return array;
}

char *array_describe(const Array *array) {
  GString *text = g_string_append(g_string_new(array->type->name), " <");
  for (int i = 0; i < array->rank; i++)
    g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? "," : "", array->dims[i]);
  return g_string_free_and_steal(g_string_append_c(text, '>'));
}

guint64 array_get_bits(const Array *array, gint64 index) {
  guint64 bits = 0;
  for (int i = 0; i < array->type->size; i++)
    bits |= (guint64)array->data[index * array->type->size + i] << 8 * i;
  return bits;
}

void array_set_bits(Array *array, gint64 index, guint64 bits) {
  for (int i = 0; i < array->type->size; i++)
    array->data[index * array->type->size + i] = (guint8)(bits >> 8 * i);
}

long double array_get(const Array *array, gint64 index) {
  return number_decode(array->type, array_get_bits(array, index));
}

void array_set(Array *array, gint64 index, double value) {
  array_set_bits(array, index, number_encode(array->type, value));
}

guint64 any_bits(const Type *type, GRand *random) {
  guint64 high = type->size == 8 ? g_rand_int(random) : 0, bits = high << 32 | g_rand_int(random);
  return type == &types[0] ? bits & 1 : bits & (2 * sign_bit(type) - 1);
}

guint64 edge_bits(const Type *type, GRand *random) {
  if (type == &types[0])
    return any_bits(type, random);
  guint64 most = sign_bit(type) - 1;
  guint64 infinity = most >> type->fraction_bits << type->fraction_bits;
  guint64 magnitudes[] = {0, 1, infinity - 1, infinity, MIN(infinity + 1, most), most};
  guint64 sign = g_rand_boolean(random) ? sign_bit(type) : 0;
  return magnitudes[g_rand_int_range(random, 0, G_N_ELEMENTS(magnitudes))] | sign;
}

GstBuffer *array_to_buffer(const Array *array) {
  gsize size = array->count * array->type->size;
  return size ? gst_buffer_new_memdup(array->data, size) : gst_buffer_new();
}

Array *array_from_buffer(const GstCaps *caps, GstBuffer *buffer) {
  Array *array = array_without_data(caps);
  gsize size = gst_buffer_get_size(buffer);
  if (array->count == 0) {
    array->dims[0] = array->count = (gint64)(size / array->type->size);
    for (int i = 1; i < array->rank; i++)
      array->dims[0] /= array->dims[i];
  }
  fail_unless_equals_uint64(size, array->count * array->type->size);
  array->data = g_malloc(size + 1);
  fail_unless_equals_uint64(gst_buffer_extract(buffer, 0, array->data, size), size);
  return array;
}

Array *pass_payload(GstHarness *harness, GstBuffer *buffer) {
  g_autoptr(GstBuffer) result = pass_buffer(harness, buffer);
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
  return array_from_buffer(caps, result);
}

Array *pass_array(GstHarness *harness, const Array *array) {
  g_autofree char *description = array_describe(array);
  send_caps(harness, tensor_caps(description));
  return pass_payload(harness, array_to_buffer(array));
}

void assert_same(const Array *got, const Array *expected, const char *context) {
  g_autofree char *is = array_describe(got), *should_be = array_describe(expected);
  fail_unless(g_str_equal(is, should_be), "%s: got %s, not %s", context, is, should_be);
  for (gint64 i = 0; i < got->count; i++) {
    if (array_get_bits(got, i) != array_get_bits(expected, i))
      fail("%s: element %" G_GINT64_FORMAT " of %s is %Lg, not %Lg", context, i, is,
           array_get(got, i), array_get(expected, i));
  }
}

void assert_array(const Array *got, const char *description, const char *values) {
  g_autoptr(Array) expected = array_of(description, values);
  assert_same(got, expected, values);
}

GstStructure *pop_report(GstBus *bus) {
  g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ELEMENT);
  return message ? gst_structure_copy(gst_message_get_structure(message)) : NULL;
}

void assert_invalid_rows(GstHarness *harness, guint64 count) {
  guint64 warned = 0, total;
  for (GstMessage *message;
       (message = gst_bus_pop_filtered(harness_bus(harness), GST_MESSAGE_WARNING));
       gst_message_unref(message)) {
    const GstStructure *details;
    gst_message_parse_warning_details(message, &details);
    fail_unless(details && gst_structure_get_uint64(details, "count", &warned));
  }
  g_object_get(harness_child(harness, "counter"), "invalid-rows", &total, NULL);
  fail_unless_equals_uint64(total, count);
  fail_unless_equals_uint64(warned, count);
}
