//! What a pipeline of any kind takes from the host, and binding it: descriptor sets and push constants.

use std::slice::from_ref;

use ash::vk;

use super::Buffer;
use super::device::{Device, Owned};
use crate::shared::{Result, require, require_same_device};

/// Every stage sees every resource, so that one layout serves any kind of pipeline.
const STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

/// The resources that a pipeline's shaders declare.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interface<'a> {
    /// Their descriptor bindings.
    pub slots: &'a [Slot],
    /// The size of their push-constant block.
    pub push_constant_bytes: u32,
}

/// A descriptor binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The variable's `DescriptorSet`.
    pub set: u32,
    /// The variable's `Binding`.
    pub binding: u32,
    /// What it holds.
    pub kind: SlotKind,
    /// How many: one, unless it is an array of descriptors.
    pub count: u32,
}

impl Slot {
    /// A binding for one resource of any kind.
    #[must_use]
    pub const fn new(set: u32, binding: u32, kind: SlotKind) -> Self {
        Self { set, binding, kind, count: 1 }
    }

    /// A binding for one storage buffer.
    #[must_use]
    pub const fn storage(set: u32, binding: u32) -> Self {
        Self::new(set, binding, SlotKind::StorageBuffer)
    }

    /// A binding for one uniform buffer.
    #[must_use]
    pub const fn uniform(set: u32, binding: u32) -> Self {
        Self::new(set, binding, SlotKind::UniformBuffer)
    }

    fn is_at(self, set: u32, binding: u32) -> bool {
        (self.set, self.binding) == (set, binding)
    }

    fn descriptor_type(self) -> vk::DescriptorType {
        match self.kind {
            SlotKind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
            SlotKind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
            SlotKind::Texture => vk::DescriptorType::SAMPLED_IMAGE,
            SlotKind::Sampler => vk::DescriptorType::SAMPLER,
            SlotKind::AccelerationStructure => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
        }
    }
}

/// What a [`Slot`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// A buffer that shaders read and write.
    StorageBuffer,
    /// A buffer that shaders only read.
    UniformBuffer,
    /// An image that shaders sample.
    Texture,
    /// A way to sample.
    Sampler,
    /// Triangles that rays are traced against.
    AccelerationStructure,
}

/// What a [`Slot`] can hold: a buffer, a texture, a sampler or an acceleration structure.
pub trait Resource: Describe {}

impl<T: Describe> Resource for T {}

pub trait Describe {
    fn device(&self) -> &Device;

    /// Its descriptor for a slot of this kind, if it fits one.
    fn descriptor(&self, kind: SlotKind) -> Result<Option<Descriptor>>;
}

pub enum Descriptor {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    Structure(vk::AccelerationStructureKHR),
}

impl Describe for Buffer {
    fn device(&self) -> &Device {
        &self.handle.device
    }

    fn descriptor(&self, kind: SlotKind) -> Result<Option<Descriptor>> {
        let adapter = self.handle.device.adapter();
        let (limit, what) = match kind {
            SlotKind::StorageBuffer => (adapter.info.max_storage_buffer_bytes, "bytes in a storage buffer"),
            SlotKind::UniformBuffer => (adapter.info.max_uniform_buffer_bytes, "bytes in a uniform buffer"),
            _ => return Ok(None),
        };
        adapter.require_at_most(limit, self.size as u64, what)?;
        Ok(Some(Descriptor::Buffer(vk::DescriptorBufferInfo::default().buffer(self.handle.raw).range(vk::WHOLE_SIZE))))
    }
}

/// A resource for a [`Slot`]. An array of descriptors takes one for each element, in order.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    /// The slot's set.
    pub set: u32,
    /// The slot's binding.
    pub binding: u32,
    /// What goes there.
    pub resource: &'a dyn Resource,
}

pub(super) struct Layout {
    pub(super) handle: Owned<vk::PipelineLayout>,
    sets: Vec<Owned<vk::DescriptorSetLayout>>,
    slots: Vec<Slot>,
    push_constant_bytes: u32,
}

impl Layout {
    pub(super) fn new(device: &Device, interface: &Interface<'_>) -> Result<Self> {
        let Interface { slots, push_constant_bytes } = *interface;
        let adapter = device.adapter();
        let set_count = slots.iter().map(|slot| slot.set.saturating_add(1)).max().unwrap_or(0);
        adapter.require_at_most(adapter.info.max_descriptor_sets, set_count.into(), "descriptor sets")?;
        adapter.require_at_most(
            adapter.info.max_push_constant_bytes,
            push_constant_bytes.into(),
            "bytes of push constants",
        )?;
        for (index, &Slot { set, binding, count, .. }) in slots.iter().enumerate() {
            let repeated = slots[..index].iter().any(|earlier| earlier.is_at(set, binding));
            require(!repeated, || format!("set {set}, binding {binding} is declared twice"))?;
            require(count > 0, || format!("set {set}, binding {binding} is declared with no descriptors"))?;
        }

        let sets = (0..set_count).map(|set| set_layout(device, slots, set)).collect::<Result<Vec<_>>>()?;
        let raw_sets = raw_handles(&sets);
        let range =
            [vk::PushConstantRange::default().stage_flags(STAGES).size(push_constant_bytes.next_multiple_of(4))];
        let ranges: &[_] = if push_constant_bytes == 0 { &[] } else { &range };
        let description = vk::PipelineLayoutCreateInfo::default().set_layouts(&raw_sets).push_constant_ranges(ranges);
        // SAFETY: the sets are this device's, and they and the range are within its limits.
        let handle =
            device.own("vkCreatePipelineLayout", unsafe { device.raw().create_pipeline_layout(&description, None) })?;
        Ok(Self { handle, sets, slots: slots.to_vec(), push_constant_bytes })
    }

    /// Checks that the arguments are just what the interface declares, and writes their descriptors.
    pub(super) fn arguments(&self, buffers: &[Bound<'_>], push_constants: &[u8]) -> Result<Arguments<'_>> {
        let (given, needed) = (push_constants.len(), self.push_constant_bytes);
        require(given == needed as usize, || {
            format!("got {given} bytes of push constants, and the pipeline takes {needed}")
        })?;
        let mut push_constants = push_constants.to_vec();
        push_constants.resize(given.next_multiple_of(4), 0);

        for &Bound { set, binding, .. } in buffers {
            let declared = self.slots.iter().any(|slot| slot.is_at(set, binding));
            require(declared, || {
                format!("got a buffer for set {set}, binding {binding}, which the pipeline does not have")
            })?;
        }
        let descriptors = self.slots.iter().map(|&slot| self.descriptors(slot, buffers)).collect::<Result<Vec<_>>>()?;
        let (pool, sets) = if self.slots.is_empty() { None } else { Some(self.write_sets(&descriptors)?) }.unzip();
        Ok(Arguments { layout: self, sets: sets.unwrap_or_default(), push_constants, _pool: pool })
    }

    fn descriptors(&self, slot: Slot, resources: &[Bound<'_>]) -> Result<Vec<Descriptor>> {
        let mut descriptors = Vec::new();
        for Bound { resource, .. } in resources.iter().filter(|bound| slot.is_at(bound.set, bound.binding)) {
            require_same_device(&*self.handle.device.0, &*resource.device().0)?;
            let descriptor = resource.descriptor(slot.kind)?;
            let Slot { set, binding, kind, .. } = slot;
            require(descriptor.is_some(), || format!("set {set}, binding {binding} takes a {kind:?}, and got none"))?;
            descriptors.extend(descriptor);
        }
        let Slot { set, binding, count, .. } = slot;
        require(descriptors.len() == count as usize, || {
            format!("got {} buffers for set {set}, binding {binding}, which takes {count}", descriptors.len())
        })?;
        Ok(descriptors)
    }

    /// New descriptor sets that hold `descriptors`, which has an entry for each slot.
    fn write_sets(
        &self,
        descriptors: &[Vec<Descriptor>],
    ) -> Result<(Owned<vk::DescriptorPool>, Vec<vk::DescriptorSet>)> {
        let device = &self.handle.device;
        let size = |slot: &Slot| vk::DescriptorPoolSize { ty: slot.descriptor_type(), descriptor_count: slot.count };
        let sizes: Vec<_> = self.slots.iter().map(size).collect();
        let layouts = raw_handles(&self.sets);
        let allocation = vk::DescriptorSetAllocateInfo::default().set_layouts(&layouts);
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(allocation.descriptor_set_count).pool_sizes(&sizes);
        // SAFETY: the pool has room for exactly these sets, and each write is of one live resource.
        unsafe {
            let pool = device.own("vkCreateDescriptorPool", device.raw().create_descriptor_pool(&pool, None))?;
            let sets = device.raw().allocate_descriptor_sets(&allocation.descriptor_pool(pool.raw));
            let sets = device.check("vkAllocateDescriptorSets", sets)?;
            for (slot, descriptors) in self.slots.iter().zip(descriptors) {
                for (element, descriptor) in (0..).zip(descriptors) {
                    let write = vk::WriteDescriptorSet::default()
                        .dst_set(sets[slot.set as usize])
                        .dst_binding(slot.binding)
                        .dst_array_element(element)
                        .descriptor_type(slot.descriptor_type());
                    let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default();
                    let write = match descriptor {
                        Descriptor::Buffer(buffer) => write.buffer_info(from_ref(buffer)),
                        Descriptor::Image(image) => write.image_info(from_ref(image)),
                        Descriptor::Structure(structure) => {
                            structures = structures.acceleration_structures(from_ref(structure));
                            write.descriptor_count(1).push_next(&mut structures)
                        }
                    };
                    device.raw().update_descriptor_sets(&[write], &[]);
                }
            }
            Ok((pool, sets))
        }
    }
}

fn set_layout(device: &Device, slots: &[Slot], set: u32) -> Result<Owned<vk::DescriptorSetLayout>> {
    let describe = |slot: &Slot| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(slot.binding)
            .descriptor_type(slot.descriptor_type())
            .descriptor_count(slot.count)
            .stage_flags(STAGES)
    };
    let bindings: Vec<_> = slots.iter().filter(|slot| slot.set == set).map(describe).collect();
    let description = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: no binding is repeated, as `Layout::new` has checked.
    device.own("vkCreateDescriptorSetLayout", unsafe { device.raw().create_descriptor_set_layout(&description, None) })
}

fn raw_handles(sets: &[Owned<vk::DescriptorSetLayout>]) -> Vec<vk::DescriptorSetLayout> {
    sets.iter().map(|set| set.raw).collect()
}

/// The descriptor sets and push constants of one run.
pub(super) struct Arguments<'a> {
    layout: &'a Layout,
    sets: Vec<vk::DescriptorSet>,
    push_constants: Vec<u8>,
    _pool: Option<Owned<vk::DescriptorPool>>,
}

impl Arguments<'_> {
    /// # Safety
    /// `commands` is being recorded on the layout's device, and this value and its buffers outlive the work.
    pub(super) unsafe fn bind(&self, commands: vk::CommandBuffer, point: vk::PipelineBindPoint) {
        let (raw, layout) = (self.layout.handle.device.raw(), self.layout.handle.raw);
        // SAFETY: the caller's promise, and both the sets and the bytes were made to fit the layout.
        unsafe {
            if !self.sets.is_empty() {
                raw.cmd_bind_descriptor_sets(commands, point, layout, 0, &self.sets, &[]);
            }
            if !self.push_constants.is_empty() {
                raw.cmd_push_constants(commands, layout, STAGES, 0, &self.push_constants);
            }
        }
    }
}
