//! The loader, the instance and the validation layer. The result of every Vulkan call passes through here.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use ash::ext::{debug_utils, layer_settings};
use ash::prelude::VkResult;
use ash::vk;

use crate::shared::Result;
use crate::{Api, DriverError};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// What the layer has said. It may speak from a driver's thread.
type Messages = Mutex<Vec<String>>;

pub(super) struct Instance {
    pub(super) raw: ash::Instance,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    messages: Arc<Messages>,
    /// Keeps the loader's code in memory.
    entry: ash::Entry,
}

impl Instance {
    pub(super) fn new(api_version: u32, validation: bool) -> Result<Self> {
        // SAFETY: this runs the initializers of the system's Vulkan loader, which are meant to be run so.
        let entry = unsafe { ash::Entry::load() }.map_err(|_| DriverError::NoLoader(Api::Vulkan))?;
        let application = vk::ApplicationInfo::default().api_version(api_version);
        let (layers, extensions) =
            ([VALIDATION_LAYER.as_ptr()], [debug_utils::NAME.as_ptr(), layer_settings::NAME.as_ptr()]);
        let mut description = vk::InstanceCreateInfo::default().application_info(&application);
        // By default the layer falls silent about a rule once it has reported it ten times.
        let is_limited = vk::FALSE;
        let setting =
            vk::LayerSettingEXT { value_count: 1, p_values: (&raw const is_limited).cast(), ..Default::default() };
        let settings = [setting
            .layer_name(VALIDATION_LAYER)
            .setting_name(c"enable_message_limit")
            .ty(vk::LayerSettingTypeEXT::BOOL32)];
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        if validation {
            description =
                description.enabled_layer_names(&layers).enabled_extension_names(&extensions).push_next(&mut settings);
        }
        // SAFETY: the names are static strings.
        let raw = unsafe { entry.create_instance(&description, None) }.map_err(|status| match status {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => DriverError::NoDevice(Api::Vulkan),
            vk::Result::ERROR_LAYER_NOT_PRESENT => DriverError::NoValidationLayer,
            _ => failure("vkCreateInstance", status),
        })?;
        let mut instance = Self { raw, messenger: None, messages: Arc::default(), entry };
        if validation {
            instance.listen()?;
        }
        Ok(instance)
    }

    fn listen(&mut self) -> Result<()> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let functions = debug_utils::Instance::new(&self.entry, &self.raw);
        let description = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(keep_message))
            .user_data(Arc::as_ptr(&self.messages).cast_mut().cast());
        // SAFETY: the extension is enabled, and `drop` destroys the messenger before the messages.
        let messenger = unsafe { functions.create_debug_utils_messenger(&description, None) };
        self.messenger = Some((functions, self.check("vkCreateDebugUtilsMessengerEXT", messenger)?));
        Ok(())
    }

    /// A call's value. If it failed, the error is the layer's explanation where there is one.
    pub(super) fn check<T>(&self, call: &'static str, result: VkResult<T>) -> Result<T> {
        result.map_err(|status| self.check_validation().err().unwrap_or_else(|| failure(call, status)))
    }

    /// Turns what the layer has said since the last check into an error.
    pub(super) fn check_validation(&self) -> Result<()> {
        let messages = std::mem::take(&mut *self.messages.lock().unwrap_or_else(PoisonError::into_inner));
        if messages.is_empty() { Ok(()) } else { Err(DriverError::Validation(messages)) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: each device holds the instance, so none is left.
        unsafe {
            if let Some((functions, messenger)) = &self.messenger {
                functions.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn failure(call: &'static str, status: vk::Result) -> DriverError {
    DriverError::Call { call, status: format!("VK_{status:?}") }
}

unsafe extern "system" fn keep_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer's data lasts for this call, and `messages` is the pointer that `listen` gave it.
    let (name, text, messages) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    let [name, text] = [name, text].map(|part| part.unwrap_or_default().to_string_lossy());
    messages.lock().unwrap_or_else(PoisonError::into_inner).push(format!("{name}: {text}"));
    // True makes the layer fail the call, where the driver might crash on it.
    severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR).into()
}
