#include "base/operator.h"

G_DEFINE_ABSTRACT_TYPE(HvOperator, hv_operator, hv_element_get_type())

#define CLASS(self) HV_OPERATOR_CLASS(G_OBJECT_GET_CLASS(self))

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *element, GstCaps *downstream) {
  return hv_caps_either_way(downstream, hv_frame_caps_for(downstream, FALSE),
                            gst_caps_new_empty_simple(HV_TENSOR_CAPS), FALSE);
}

static void release(HvElement *element) {
  HvOperator *self = HV_OPERATOR(element);
  if (CLASS(self)->release)
    CLASS(self)->release(self);
  gst_clear_object(&self->pool);
}

static GstCaps *configure(HvElement *element, GstCaps *caps, GstCaps *downstream, GError **error) {
  HvOperator *self = HV_OPERATOR(element);
  HvOperatorClass *klass = CLASS(self);
  const HvPort *in = &self->in.port;
  release(element);
  if (!hv_element_link_tensor(element, caps, &self->in, error) ||
      !klass->prepare(self, &in->shape, downstream, error) ||
      !klass->shape(self, &in->shape, &self->out.shape, error))
    return NULL;
  self->out.id = klass->result_id ? g_quark_from_static_string(klass->result_id) : in->id;
  self->pool = hv_pool_new_for(self, klass->ignores_data ? NULL : element->device, 1);
  return hv_caps_replace_tensor(caps, in->id, g_quark_to_string(self->out.id), &self->out, 1);
}

static GstBuffer *compute(HvOperator *self, const HvTensor *tensor, GError **error) {
  HvOperatorClass *klass = CLASS(self);
  HvShape shape;
  if (!klass->shape(self, &tensor->shape, &shape, error))
    return NULL;
  HvOrigin origin = klass->result_id ? (HvOrigin){.rows = tensor->origin.rows} : tensor->origin;
  g_autoptr(GstBuffer) result = hv_tensor_new_data(self->pool, &shape, &origin);
  HvJob *job = klass->ignores_data ? &self->parent.host_job : &self->parent.job;
  guint8 *from = NULL, *to;
  gboolean ok =
      (klass->ignores_data || (from = hv_job_access(job, tensor->data, HV_READ, error))) &&
      (to = hv_job_access(job, result, HV_WRITE, error)) &&
      klass->run(self, job, tensor, from, to, error);
  return hv_job_end(job, ok, error) ? g_steal_pointer(&result) : NULL;
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  HvOperator *self = HV_OPERATOR(element);
  HvTensor tensor;
  if (!hv_tensor_peek(&self->in, buffer, &tensor, error))
    return hv_element_refuse(buffer);
  if (!tensor.data)
    return hv_element_push(element, buffer, error);

  GstBuffer *result = compute(self, &tensor, error);
  if (!result)
    return hv_element_refuse(buffer);
  if (self->in.on_frame)
    buffer = hv_tensor_remove(buffer, self->in.port.id);
  buffer = hv_tensor_attach(self->in.on_frame, buffer, &self->out, result);
  if (CLASS(self)->finish && !CLASS(self)->finish(self, buffer, error))
    return hv_element_refuse(buffer);
  return hv_element_push(element, buffer, error);
}

static void hv_operator_class_init(HvOperatorClass *klass) {
  klass->parent.sink_caps = sink_caps;
  klass->parent.configure = configure;
  klass->parent.process = process;
  klass->parent.stop = release;
  hv_element_class_choose_tensor(klass);
}

static void hv_operator_init(G_GNUC_UNUSED HvOperator *self) {}
