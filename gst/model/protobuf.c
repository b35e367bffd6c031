#include "model/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5 };

static gboolean take_varint(HvProto *message, guint64 *value) {
  *value = 0;
  for (guint shift = 0; shift < 64 && message->at < message->end; shift += 7) {
    guint8 byte = *message->at++;
    *value |= (guint64)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return TRUE;
  }
  return FALSE;
}

static gboolean skip(HvProto *message, guint64 size) {
  if (size > (guint64)(message->end - message->at))
    return FALSE;
  message->at += size;
  return TRUE;
}

static gboolean take_field(HvProto *message, HvProtoField *field) {
  guint64 key, size;
  if (!take_varint(message, &key) || key >> 3 == 0)
    return FALSE;
  *field = (HvProtoField){.number = key >> 3, .bytes.damaged = message->damaged};
  switch (key & 7) {
  case WIRE_VARINT:
    return take_varint(message, &field->integer);
  case WIRE_64_BITS:
    return skip(message, 8);
  case WIRE_32_BITS:
    return skip(message, 4);
  case WIRE_BYTES:
    if (!take_varint(message, &size) || !skip(message, size))
      return FALSE;
    field->bytes = (HvProto){message->at - size, message->at, message->damaged};
    return TRUE;
  default:
    return FALSE;
  }
}

gboolean hv_proto_next(HvProto *message, HvProtoField *field) {
  if (message->at == message->end)
    return FALSE;
  if (take_field(message, field))
    return TRUE;
  *message->damaged = TRUE;
  message->at = message->end;
  return FALSE;
}

gboolean hv_proto_next_of(HvProto *message, guint number, HvProto *bytes) {
  for (HvProtoField field; hv_proto_next(message, &field);) {
    if (field.number == number && field.bytes.at) {
      *bytes = field.bytes;
      return TRUE;
    }
  }
  return FALSE;
}

HvProtoField hv_proto_get(HvProto message, guint number) {
  HvProtoField found = {.bytes.damaged = message.damaged};
  for (HvProtoField field; hv_proto_next(&message, &field);) {
    if (field.number == number)
      found = field;
  }
  return found;
}

char *hv_proto_string(HvProto bytes) {
  return bytes.at ? g_utf8_make_valid((const char *)bytes.at, bytes.end - bytes.at) : g_strdup("");
}

char *hv_proto_get_string(HvProto message, guint number) {
  return hv_proto_string(hv_proto_get(message, number).bytes);
}
