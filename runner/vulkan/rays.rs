//! Acceleration structures, for ray queries.

use std::slice::from_ref;

use ash::khr::acceleration_structure;
use ash::vk::{self, BufferUsageFlags as Usage};

use super::buffer::{Buffer, NO_TIMEOUT};
use super::device::Device;
use super::layout::{Describe, Descriptor, SlotKind};
use crate::DriverError;
use crate::shared::Result;

/// The most that any device may ask for as the alignment of scratch memory. It also suits all other input.
const ALIGNMENT: usize = 256;

/// Opaque triangles that rays are traced against, as one instance of one geometry.
pub struct AccelerationStructure {
    top: Level,
    _bottom: Level,
}

struct Level {
    raw: vk::AccelerationStructureKHR,
    functions: acceleration_structure::Device,
    storage: Buffer,
}

impl Device {
    /// Builds a structure from triangles, each of three corners. A hit's primitive index is its triangle's position.
    ///
    /// # Errors
    /// When the device was opened without `VK_KHR_acceleration_structure` or `bufferDeviceAddress`, or the driver fails.
    pub fn acceleration_structure(&self, triangles: &[[[f32; 3]; 3]]) -> Result<AccelerationStructure> {
        self.require_extension(acceleration_structure::NAME)?;
        let too_many = |_| self.adapter().lacks(format!("{} triangles", triangles.len()));
        let corners = u32::try_from(triangles.len() * 3).map_err(too_many)?;
        let bytes: Vec<u8> = triangles.as_flattened().as_flattened().iter().flat_map(|x| x.to_ne_bytes()).collect();
        let (_corners, device_address) = self.aligned(&bytes)?;
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(vk::DeviceOrHostAddressConstKHR { device_address })
            .vertex_stride(size_of::<[f32; 3]>() as u64)
            .max_vertex(corners.saturating_sub(1))
            .index_type(vk::IndexType::NONE_KHR);
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry(vk::AccelerationStructureGeometryDataKHR { triangles })
            .flags(vk::GeometryFlagsKHR::OPAQUE);
        let bottom = Level::build(self, vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, &geometry, corners / 3)?;

        let whereabouts = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom.raw);
        // SAFETY: the structure is this device's.
        let device_handle = unsafe { bottom.functions.get_acceleration_structure_device_address(&whereabouts) };
        let instance = vk::AccelerationStructureInstanceKHR {
            transform: vk::TransformMatrixKHR { matrix: [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0.] },
            instance_custom_index_and_mask: vk::Packed24_8::new(0, u8::MAX),
            instance_shader_binding_table_record_offset_and_flags: vk::Packed24_8::new(0, 0),
            acceleration_structure_reference: vk::AccelerationStructureReferenceKHR { device_handle },
        };
        // SAFETY: an instance is 64 bytes of numbers, with no padding.
        let bytes = unsafe { std::mem::transmute::<vk::AccelerationStructureInstanceKHR, [u8; 64]>(instance) };
        let (_instances, device_address) = self.aligned(&bytes)?;
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .data(vk::DeviceOrHostAddressConstKHR { device_address });
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        let top = Level::build(self, vk::AccelerationStructureTypeKHR::TOP_LEVEL, &geometry, 1)?;
        Ok(AccelerationStructure { top, _bottom: bottom })
    }

    /// A buffer for a build's input or scratch work, and the aligned address at which it holds `bytes`.
    fn aligned(&self, bytes: &[u8]) -> Result<(Buffer, u64)> {
        let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR | Usage::STORAGE_BUFFER;
        let buffer = self.buffer_for(usage, &vec![0; bytes.len() + ALIGNMENT])?;
        let missing = || DriverError::BadArgument("the device was opened without bufferDeviceAddress".to_owned());
        let start = buffer.address().ok_or_else(missing)?;
        let address = start.next_multiple_of(ALIGNMENT as u64);
        buffer.write((address - start) as usize, bytes)?;
        Ok((buffer, address))
    }
}

impl Level {
    fn build(
        device: &Device,
        level: vk::AccelerationStructureTypeKHR,
        geometry: &vk::AccelerationStructureGeometryKHR<'_>,
        primitives: u32,
    ) -> Result<Self> {
        let functions = acceleration_structure::Device::new(&device.adapter().instance.raw, device.raw());
        let build = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(from_ref(geometry));
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: the extension is on, the geometry's buffers outlive the wait, and the storage and the scratch memory
        // have the sizes that the driver asks for.
        unsafe {
            let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
            functions.get_acceleration_structure_build_sizes(on_device, &build, &[primitives], &mut sizes);
            let size = sizes.acceleration_structure_size;
            let storage = device.buffer_for(Usage::ACCELERATION_STRUCTURE_STORAGE_KHR, &vec![0; size as usize])?;
            let (_scratch, device_address) = device.aligned(&vec![0; sizes.build_scratch_size as usize])?;
            let description = vk::AccelerationStructureCreateInfoKHR::default().buffer(storage.handle.raw).size(size);
            let made = functions.create_acceleration_structure(&description.ty(level), None);
            let built = Self { raw: device.check("vkCreateAccelerationStructureKHR", made)?, functions, storage };

            let build = build.dst_acceleration_structure(built.raw);
            let build = build.scratch_data(vk::DeviceOrHostAddressKHR { device_address });
            let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(primitives);
            device.submit(NO_TIMEOUT, |commands| {
                built.functions.cmd_build_acceleration_structures(commands, &[build], &[&[range]]);
            })?;
            Ok(built)
        }
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        // Work that timed out may still be using the structure.
        if self.storage.handle.device.0.watchdog.check().is_ok() {
            // SAFETY: this device made the structure, and is idle.
            unsafe { self.functions.destroy_acceleration_structure(self.raw, None) };
        }
    }
}

impl Describe for AccelerationStructure {
    fn device(&self) -> &Device {
        &self.top.storage.handle.device
    }

    fn descriptor(&self, kind: SlotKind) -> Result<Option<Descriptor>> {
        Ok((kind == SlotKind::AccelerationStructure).then_some(Descriptor::Structure(self.top.raw)))
    }
}
