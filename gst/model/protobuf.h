/* Walks Protocol Buffers' wire format in place, and never reads outside the message. */
#pragma once

#include <glib.h>

/* What is left of a message, or a string. An absent one is empty, and its @at is NULL. */
typedef struct {
  const guint8 *at, *end;
  gboolean *damaged; /* set on meeting malformed data; shared with nested messages */
} HvProto;

typedef struct {
  guint64 number;
  guint64 integer; /* of a varint field; otherwise 0 */
  HvProto bytes;   /* of a length-delimited field; otherwise absent */
} HvProtoField;

/* Takes the next field off @message. FALSE at its end, and where it is damaged. */
gboolean hv_proto_next(HvProto *message, HvProtoField *field);

/* The same, for the next length-delimited field with this @number. */
gboolean hv_proto_next_of(HvProto *message, guint number, HvProto *bytes);

/* The last field with this @number, or a field whose number is 0. */
HvProtoField hv_proto_get(HvProto message, guint number);

/* A new string, made valid UTF-8. */
char *hv_proto_string(HvProto bytes);
char *hv_proto_get_string(HvProto message, guint number);

/* Runs the statement that follows with @item as each value of a repeated field. */
#define HV_PROTO_EACH(item, message, number)                                                       \
  for (HvProto item##_rest = (message), item; hv_proto_next_of(&item##_rest, number, &item);)
