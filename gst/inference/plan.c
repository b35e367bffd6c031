#include "inference/plan.h"

#include "error.h"
#include "inference/graph.h"
#include "inference/model-cache.h"
#include "model/onnx.h"

typedef struct {
  HvPlan public;
  const HvPlanSpec *spec;
  char *failure;                 /* how its errors begin */
  HvJob job;                     /* whose own stream the runtime works on */
  OrtSessionOptions *options[2]; /* for a first try, and for a plain one */
  HvModelCache *cache;
  OrtRunOptions *run_options;
  OrtSession *session;
  OrtMemoryInfo *memory;
  GPtrArray *buffers;
  const char **output_names;
  OrtValue *input, **outputs;
  HvGraph *graph;
} Plan;

static gboolean check(const Plan *plan, OrtStatus *status, GError **error) {
  return hv_ort_check(plan->spec->ort, status, plan->failure, error);
}

static HvShape batch_of(const HvShape *row, guint size) {
  HvShape shape = *row;
  shape.dims[0] *= size;
  return shape;
}

/* With every dimension known, the runtime folds the host's arithmetic on shapes. */
static OrtStatus *fix_dims(const Plan *plan, OrtSessionOptions *options, const HvShape *shape) {
  char *const *names = plan->spec->model->input.dim_names;
  OrtStatus *status = NULL;
  for (guint i = 0; i < shape->rank && !status; i++) {
    guint namesakes = 0;
    for (guint k = 0; k < shape->rank; k++)
      namesakes += g_strcmp0(names[i], names[k]) == 0;
    if (names[i] && namesakes == 1)
      status =
          plan->spec->ort->api->AddFreeDimensionOverrideByName(options, names[i], shape->dims[i]);
  }
  return status;
}

static gboolean set_options(Plan *plan, GError **error) {
  const HvPlanSpec *spec = plan->spec;
  const OrtApi *api = spec->ort->api;
  HvShape shape = batch_of(&spec->row, plan->public.size);
  for (guint i = 0; i < G_N_ELEMENTS(plan->options); i++) {
    if (!check(plan, api->CreateSessionOptions(&plan->options[i]), error) ||
        !check(plan, fix_dims(plan, plan->options[i], &shape), error))
      return FALSE;
  }
  return hv_shape_check_size(&shape, error) && hv_job_init(&plan->job, spec->device, error) &&
         check(plan, api->CreateRunOptions(&plan->run_options), error);
}

HvPlan *hv_plan_new(const HvPlanSpec *spec, guint size, GError **error) {
  guint n_outputs = spec->model->n_outputs;
  Plan *plan = g_new0(Plan, 1);
  plan->public.size = size;
  plan->public.outputs = g_new0(HvBinding, n_outputs);
  plan->spec = spec;
  plan->failure = g_strdup_printf("%s failed on the %s provider", spec->model->path,
                                  hv_provider_name(spec->provider));
  plan->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
  plan->outputs = g_new0(OrtValue *, n_outputs);
  plan->output_names = g_new(const char *, n_outputs);
  for (guint i = 0; i < n_outputs; i++)
    plan->output_names[i] = spec->model->outputs[i].name;
  if (set_options(plan, error))
    return &plan->public;
  hv_plan_free(&plan->public);
  return NULL;
}

static GRWLockReaderLocker *bar_captures(const Plan *plan) {
  return plan->spec->device ? hv_graph_bar_captures() : NULL;
}

/* A run, even one that failed, leaves a callback on the stream that holds the runtime's pinned
 * memory. Were it the last holder, it would free that from a callback, which aborts the process. */
static void release_session(Plan *plan) {
  if (plan->job.own && hv_device_enter(plan->spec->device, NULL))
    hv_stream_wait(plan->job.own, NULL);
  g_clear_pointer(&plan->graph, hv_graph_free);
  const OrtApi *api = plan->spec->ort->api;
  for (guint i = 0; i < plan->spec->model->n_outputs; i++)
    g_clear_pointer(&plan->outputs[i], api->ReleaseValue);
  g_autoptr(GRWLockReaderLocker) locker = plan->session ? bar_captures(plan) : NULL;
  g_clear_pointer(&plan->session, api->ReleaseSession);
}

void hv_plan_free(HvPlan *public) {
  Plan *plan = (Plan *)public;
  const OrtApi *api = plan->spec->ort->api;
  release_session(plan);
  g_clear_pointer(&plan->cache, hv_model_cache_close);
  g_clear_pointer(&plan->input, api->ReleaseValue);
  g_clear_pointer(&plan->memory, api->ReleaseMemoryInfo);
  g_clear_pointer(&plan->run_options, api->ReleaseRunOptions);
  for (guint i = 0; i < G_N_ELEMENTS(plan->options); i++)
    g_clear_pointer(&plan->options[i], api->ReleaseSessionOptions);
  g_ptr_array_unref(plan->buffers);
  hv_job_clear(&plan->job);
  g_free((gpointer)plan->output_names);
  g_free((gpointer)plan->outputs);
  g_free(public->outputs);
  g_free(plan->failure);
  g_free(plan);
}

void hv_plan_cancel(HvPlan *public) {
  Plan *plan = (Plan *)public;
  const OrtApi *api = plan->spec->ort->api;
  for (guint i = 0; i < G_N_ELEMENTS(plan->options); i++)
    check(plan, api->SessionOptionsSetLoadCancellationFlag(plan->options[i], true), NULL);
  check(plan, api->RunOptionsSetTerminate(plan->run_options), NULL);
}

/* Gives @binding zeroed memory for a batch, and @value that memory. */
static gboolean bind(Plan *plan, HvBinding *binding, OrtValue **value, gboolean scalar,
                     GError **error) {
  HvDevice *device = plan->spec->device;
  HvShape shape = batch_of(&binding->row, plan->public.size);
  gsize bytes = hv_shape_bytes(&shape);
  g_autoptr(GstAllocator) pool = hv_pool_new(device, 1);
  GstBuffer *buffer = gst_buffer_new_allocate(pool, bytes, NULL);
  g_ptr_array_add(plan->buffers, buffer);

  gboolean ok = (binding->data = hv_job_access(&plan->job, buffer, HV_WRITE, error)) != NULL;
  if (ok && device)
    ok = hv_device_check(device,
                         HipMemsetD8Async(device->vendor, binding->data, 0, bytes,
                                          hv_stream_handle(plan->job.stream)),
                         "clear memory", error);
  else if (ok)
    memset(binding->data, 0, bytes);
  return hv_job_end(&plan->job, ok, error) && hv_job_finish(&plan->job, error) &&
         check(plan,
               plan->spec->ort->api->CreateTensorWithDataAsOrtValue(
                   plan->memory, binding->data, bytes, shape.dims, scalar ? 0 : shape.rank,
                   hv_type_to_onnx(shape.type), value),
               error);
}

static OrtStatus *run_session(const Plan *plan, const OrtRunOptions *options) {
  const HvModel *model = plan->spec->model;
  return plan->spec->ort->api->Run(plan->session, options, (const char *const *)&model->input.name,
                                   (const OrtValue *const *)&plan->input, 1, plan->output_names,
                                   model->n_outputs, plan->outputs);
}

static gboolean run_and_wait(Plan *plan, GError **error) {
  return check(plan, run_session(plan, plan->run_options), error) &&
         hv_job_finish(&plan->job, error);
}

/* Replaces output @index, as the runtime made it in a first run, by one in memory of ours. */
static gboolean bind_output(Plan *plan, guint index, GError **error) {
  const OrtApi *api = plan->spec->ort->api;
  const HvModelPort *port = &plan->spec->model->outputs[index];
  HvBinding *binding = &plan->public.outputs[index];
  HvShape *row = &binding->row;
  OrtTensorTypeAndShapeInfo *info = NULL;
  size_t rank = 0;
  *row = (HvShape){.type = port->shape.type, .dims = {1}};
  OrtStatus *status = api->GetTensorTypeAndShape(plan->outputs[index], &info)
                          ?: api->GetDimensionsCount(info, &rank)
                          ?: api->GetDimensions(info, row->dims, MIN(rank, HV_MAX_RANK));
  g_clear_pointer(&info, api->ReleaseTensorTypeAndShapeInfo);
  g_clear_pointer(&plan->outputs[index], api->ReleaseValue);
  if (!check(plan, status, error))
    return FALSE;
  row->rank = CLAMP(rank, 1, HV_MAX_RANK);
  if (rank > HV_MAX_RANK || row->dims[0] % plan->public.size != 0 || hv_shape_bytes(row) == 0)
    return hv_fail(
        error, HV_ERROR_FORMAT,
        "%s: for a batch of %u, its output %s is %s. An output needs a rank up to %d, and "
        "a size that depends on the input's size alone",
        plan->failure, plan->public.size, port->name, hv_shape_text(row).text, HV_MAX_RANK);
  row->dims[0] /= plan->public.size;
  return bind(plan, binding, &plan->outputs[index], rank == 0, error);
}

/* No other run may skip the runtime's wait for its stream: only after that does it free the pinned
 * memory from which it has copied. */
static gboolean run_for_capture(gpointer data) {
  Plan *plan = data;
  const OrtApi *api = plan->spec->ort->api;
  OrtRunOptions *options = NULL;
  OrtStatus *status = api->CreateRunOptions(&options)
      ?: api->AddRunConfigEntry(options, "disable_synchronize_execution_providers", "1")
      ?: run_session(plan, options);
  g_clear_pointer(&options, api->ReleaseRunOptions);
  g_autoptr(GError) refusal = NULL;
  if (!check(plan, status, &refusal))
    GST_INFO("No capture, as %s", refusal->message);
  return !refusal;
}

/* The runtime settles on its kernels and its memory within two runs. */
static gboolean warm_up(Plan *plan, GError **error) {
  if (!run_and_wait(plan, error))
    return FALSE;
  if (plan->spec->provider == HV_PROVIDER_CUDA) {
    plan->graph = hv_graph_capture(plan->spec->device, plan->job.own, run_for_capture, plan);
    plan->public.queues = plan->graph != NULL;
    GST_INFO("A batch of %u runs %s a graph", plan->public.size, plan->graph ? "as" : "without");
    /* One more, which frees what the capture could not. */
    if (!run_and_wait(plan, error))
      return FALSE;
  }
  /* A graph's first launch also uploads it. The second is timed, by polling: a sleep would add to
   * it. */
  gboolean ok = TRUE;
  for (int run = 0; ok && run < 2; run++) {
    HvFence fence = {0};
    GstClockTime start = gst_util_get_timestamp();
    ok = hv_job_begin_alone(&plan->job, error) && hv_plan_run(&plan->public, &plan->job, error);
    ok = hv_job_end(&plan->job, ok, error) && hv_fence_set(&fence, plan->job.own, error) &&
         hv_fence_wait(&fence, G_TIME_SPAN_MILLISECOND, error);
    plan->public.run_time = gst_util_get_timestamp() - start;
  }
  GST_INFO("A batch of %u takes %" G_GUINT64_FORMAT " us", plan->public.size,
           plan->public.run_time / GST_USECOND);
  return ok;
}

static OrtStatus *create_session(Plan *plan, const OrtSessionOptions *options) {
  const HvPlanSpec *spec = plan->spec;
  g_autoptr(GRWLockReaderLocker) locker = bar_captures(plan);
  /* The first operator would take an earlier attempt's failure for its own. */
  if (spec->device)
    spec->device->runtime.GetLastError();
  return spec->ort->api->CreateSession(spec->ort->env, spec->model->path, options, &plan->session);
}

/* Makes the runtime's session, and runs it once, into outputs of its own. */
static gboolean try_session(Plan *plan, gboolean plain, GError **error) {
  const HvPlanSpec *spec = plan->spec;
  const HvOrt *ort = spec->ort;
  OrtSessionOptions *options = plan->options[plain];
  HvProviderSettings settings = {spec->provider, spec->device, plan->job.own,
                                 !plain && plan->cache ? hv_model_cache_path(plan->cache) : NULL,
                                 !plain && spec->provider == HV_PROVIDER_CUDA};
  release_session(plan);
  if (!hv_ort_add_provider(ort, options, &settings, error) ||
      !check(plan, create_session(plan, options), error))
    return FALSE;
  GstClockTime start = gst_util_get_timestamp();
  gboolean ok = run_and_wait(plan, error);
  plan->public.run_time = gst_util_get_timestamp() - start;
  return ok;
}

/* CUDA is faster so, but has not every operator in that form. */
static gboolean load_channels_last(Plan *plan, GError **error) {
  g_autoptr(GError) refusal = NULL;
  if (try_session(plan, FALSE, &refusal))
    return TRUE;
  GST_INFO("Without channels last, as %s", refusal->message);
  return try_session(plan, TRUE, error);
}

static HvModelCache *open_cache(const Plan *plan) {
  const HvPlanSpec *spec = plan->spec;
  HvShape shape = batch_of(&spec->row, plan->public.size);
  g_autofree char *name =
      g_strjoin("-", hv_provider_name(spec->provider), spec->ort->version, spec->device->arch,
                spec->model->checksum, hv_shape_text(&shape).text, NULL);
  return hv_model_cache_open(g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS ".+", '-'));
}

/* A provider fails on a file that it cannot write, or that another release of it wrote. */
static gboolean load_with_cache(Plan *plan, GError **error) {
  const HvModel *model = plan->spec->model;
  g_autoptr(GError) failure = NULL;
  if (!(plan->cache = open_cache(plan)))
    return try_session(plan, TRUE, error);
  if (try_session(plan, FALSE, &failure)) {
    /* What was compiled from a file that has just been replaced must not get the old one's name. */
    g_autoptr(HvModel) now = hv_model_load(model->path, NULL);
    if (now && g_str_equal(now->checksum, model->checksum))
      hv_model_cache_seal(plan->cache);
    return TRUE;
  }
  if (!hv_model_cache_has_files(plan->cache)) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  GST_WARNING("Without the cache, as %s", failure->message);
  if (!try_session(plan, TRUE, error))
    return FALSE;
  hv_model_cache_discard(plan->cache);
  g_clear_pointer(&plan->cache, hv_model_cache_close);
  return TRUE;
}

gboolean hv_plan_load(HvPlan *public, GError **error) {
  Plan *plan = (Plan *)public;
  const HvPlanSpec *spec = plan->spec;
  public->input.row = spec->row;
  if (!check(plan, hv_ort_new_memory_info(spec->ort, spec->device, &plan->memory), error) ||
      !bind(plan, &public->input, &plan->input, FALSE, error))
    return FALSE;
  if (!(spec->provider == HV_PROVIDER_CPU    ? try_session(plan, TRUE, error)
        : spec->provider == HV_PROVIDER_CUDA ? load_channels_last(plan, error)
                                             : load_with_cache(plan, error)))
    return FALSE;
  for (guint i = 0; i < spec->model->n_outputs; i++) {
    if (!bind_output(plan, i, error))
      return FALSE;
  }
  /* On the CPU the first run is no slower than the rest. */
  return !spec->device || warm_up(plan, error);
}

gboolean hv_plan_run(HvPlan *public, HvJob *job, GError **error) {
  Plan *plan = (Plan *)public;
  if (plan->graph)
    return hv_device_check(job->device, hv_graph_launch(plan->graph, job->stream), "run the model",
                           error);
  /* The runtime works on another stream, and has finished when it returns. */
  return (!job->device || hv_stream_wait(job->stream, error)) &&
         check(plan, run_session(plan, plan->run_options), error);
}
