/* Tensors as the tests hold them, and their way into and out of a harness. */
#pragma once

#include "number.h"
#include "support.h"

#define MAX_RANK 8

typedef NumberType Type;

#define N_TYPES 13
#define FIRST_FLOAT_TYPE 9
extern const Type types[N_TYPES];

typedef struct {
  const Type *type;
  int rank;
  gint64 dims[MAX_RANK];
  gint64 count;
  guint8 *data;
} Array;

/* Zeros, described as the type and the dims are in caps: "float32 <2,3>". */
Array *array_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void array_free(Array *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Array, array_free)

/* The same, holding @values: numbers, "nan" or "inf" between spaces. */
Array *array_of(const char *description, const char *values);

/* The description that would make @array. */
char *array_describe(const Array *array);

guint64 array_get_bits(const Array *array, gint64 index);
void array_set_bits(Array *array, gint64 index, guint64 bits);
long double array_get(const Array *array, gint64 index);

/* Rounds towards zero. */
void array_set(Array *array, gint64 index, double value);

/* Random bits; and the bits of a zero, an extreme, an infinity or a NaN of either sign. */
guint64 any_bits(const Type *type, GRand *random);
guint64 edge_bits(const Type *type, GRand *random);

/* The caps of an array of this description, and a buffer of exactly its bytes. */
GstCaps *tensor_caps(const char *description);
GstBuffer *array_to_buffer(const Array *array);

/* A first dimension of 0 in @caps is settled by the size of @buffer. */
Array *array_from_buffer(const GstCaps *caps, GstBuffer *buffer);

/* What comes out for a payload, which must be accepted. pass_array() sends its caps first. */
Array *pass_payload(GstHarness *harness, GstBuffer *buffer);
Array *pass_array(GstHarness *harness, const Array *array);

/* @got has the description and the values of @expected. @context is for the message. */
void assert_same(const Array *got, const Array *expected, const char *context);
void assert_array(const Array *got, const char *description, const char *values);

/* The structure of the next element message, or NULL. */
GstStructure *pop_report(GstBus *bus);

/* The last warning on the harness's bus, and the property invalid-rows of the element "counter",
 * both count @count rows. With 0 there is no warning. */
void assert_invalid_rows(GstHarness *harness, guint64 count);
