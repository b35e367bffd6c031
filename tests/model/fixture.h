/* Files for the tests of models and labels. Each test runs in an empty folder of its own. */
#pragma once

#include <gst/check/gstcheck.h>

/* Makes each of @tests enter and remove that folder. */
void use_scratch_folder(TCase *tests);

/* A suite with one such case. */
Suite *suite_in_scratch_folder(const char *name, TCase **tests);

/* Overwrites in place, and makes the folders on the way. A @size of -1 takes a string. */
void write_bytes(const char *path, const void *data, gssize size);
void write_text(const char *path, const char *text);

/* An ONNX model from lines of these forms:
 *   input NAME TYPE DIMS    TYPE is ONNX's number, or "sequence". DIMS are numbers, names or "?"
 *   output NAME TYPE DIMS   between commas, or "unranked"
 *   weight NAME [FILE]      FILE holds its data
 *   constant NAME FILE      the same, as a node's attribute
 *   floats NAME DIMS VALUES a weight with its data
 *   node OPERATOR INPUTS OUTPUT
 *   meta KEY VALUE */
GBytes *build_onnx(const char *description);
void write_onnx(const char *path, const char *description);

#define CLASSIFIER "input x 1 n,3,h,w\noutput y 1 n,4\nnode Gemm x y\n"
