/* What a pipeline gave, in a form that can be compared with what it gave another time. */
#pragma once

#include <gst/gst.h>

/* The time and the bytes of @buffer, and the tensors and results on it. */
char *digest_buffer(GstBuffer *buffer);
