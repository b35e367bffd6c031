/* DLPack's capsules, to and from the address of a DLManagedTensorVersioned. A destructor written in
 * Python could not run while an exception is pending, or once the interpreter is shutting down.
 * ONNX Runtime knows only the form from before DLPack 1.0, so that is converted both ways. */
#include <Python.h>

#include <dlpack/dlpack.h>
#include <gst/hipvision/hipvision.h>

#define VERSIONED "dltensor_versioned"
#define UNVERSIONED "dltensor"

static void delete_unversioned_view(DLManagedTensor *view) {
  DLManagedTensorVersioned *managed = view->manager_ctx;
  managed->deleter(managed);
  g_free(view);
}

static void delete_versioned_view(DLManagedTensorVersioned *view) {
  DLManagedTensor *managed = view->manager_ctx;
  if (managed->deleter)
    managed->deleter(managed);
  g_free(view);
}

/* A consumer renames the capsule that it takes. The deleter may reach an application's, in Python.
 */
static void destroy(PyObject *capsule) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  if (PyCapsule_IsValid(capsule, VERSIONED)) {
    DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    managed->deleter(managed);
  } else if (PyCapsule_IsValid(capsule, UNVERSIONED)) {
    delete_unversioned_view(PyCapsule_GetPointer(capsule, UNVERSIONED));
  }
  PyErr_Restore(type, value, traceback);
}

static PyObject *give(G_GNUC_UNUSED PyObject *module, PyObject *arguments) {
  unsigned long long address;
  int versioned;
  if (!PyArg_ParseTuple(arguments, "Kp", &address, &versioned))
    return NULL;
  DLManagedTensorVersioned *managed = (void *)(guintptr)address;
  if (versioned)
    return PyCapsule_New(managed, VERSIONED, destroy);
  DLManagedTensor view = {managed->dl_tensor, managed, delete_unversioned_view};
  return PyCapsule_New(g_memdup2(&view, sizeof view), UNVERSIONED, destroy);
}

static PyObject *take(G_GNUC_UNUSED PyObject *module, PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, VERSIONED)) {
    void *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    PyCapsule_SetName(capsule, "used_" VERSIONED);
    return PyLong_FromVoidPtr(managed);
  }
  if (!PyCapsule_IsValid(capsule, UNVERSIONED))
    return PyErr_Format(PyExc_BufferError, "__dlpack__ gave %R, and no unused DLPack capsule",
                        capsule);
  DLManagedTensor *managed = PyCapsule_GetPointer(capsule, UNVERSIONED);
  PyCapsule_SetName(capsule, "used_" UNVERSIONED);
  DLManagedTensorVersioned view = {.version = {DLPACK_MAJOR_VERSION, 0},
                                   .manager_ctx = managed,
                                   .deleter = delete_versioned_view,
                                   .dl_tensor = managed->dl_tensor};
  return PyLong_FromVoidPtr(g_memdup2(&view, sizeof view));
}

PyMODINIT_FUNC PyInit__capsule(void) {
  static PyMethodDef methods[] = {
      {"give", give, METH_VARARGS, NULL}, {"take", take, METH_O, NULL}, {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_capsule", .m_methods = methods};
  /* Linking the library loads it by this module's run path. The typelib has only its name. */
  g_type_ensure(GST_HIP_VISION_TYPE_TENSOR);
  return PyModuleDef_Init(&module);
}
