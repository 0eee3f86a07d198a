//! Images: textures to sample, the samplers that do it, and the attachments that a draw writes.

use ash::vk::{self, ImageLayout, ImageUsageFlags as Usage};

use super::buffer::NO_TIMEOUT;
use super::device::{Device, Owned};
use super::layout::{Describe, Descriptor, SlotKind};
use crate::shared::{Result, require};

pub(super) const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
/// The one depth format that every device can draw to.
pub(super) const DEPTH: vk::Format = vk::Format::D16_UNORM;
const PIXEL_BYTES: usize = 4;

/// A two-dimensional image with one level.
pub(super) struct Image {
    pub(super) view: Owned<vk::ImageView>,
    pub(super) handle: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
    extent: vk::Extent3D,
}

/// An image that shaders sample, with a byte for each of red, green, blue and alpha.
pub struct Texture(Image);

/// A way to sample textures. Coordinates wrap around.
pub struct Sampler(Owned<vk::Sampler>);

/// What a [`Sampler`] gives between the centres of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the four nearest.
    Linear,
}

fn whole(format: vk::Format) -> vk::ImageSubresourceRange {
    let aspect = if format == DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
    vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1)
}

impl Image {
    pub(super) fn new(device: &Device, [width, height]: [u32; 2], format: vk::Format, usage: Usage) -> Result<Self> {
        let (raw, adapter) = (device.raw(), device.adapter());
        // SAFETY: the physical device is this instance's.
        let limits = unsafe { adapter.instance.raw.get_physical_device_properties(adapter.physical) }.limits;
        require(width > 0 && height > 0, || format!("an image of {width} by {height} has no pixels"))?;
        let longest =
            limits.max_image_dimension2_d.min(limits.max_framebuffer_width).min(limits.max_framebuffer_height);
        adapter.require_at_most(longest, width.max(height).into(), "pixels along an image's side")?;

        let extent = vk::Extent3D { width, height, depth: 1 };
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: the new image is within the limits, and is bound once, to new memory of the size and type that it
        // asks for.
        unsafe {
            let handle = device.own("vkCreateImage", raw.create_image(&description, None))?;
            let needs = raw.get_image_memory_requirements(handle.raw);
            let choices = [vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()];
            let allocation = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(device.memory_type(needs.memory_type_bits, &choices)?);
            let memory = device.own("vkAllocateMemory", raw.allocate_memory(&allocation, None))?;
            device.check("vkBindImageMemory", raw.bind_image_memory(handle.raw, memory.raw, 0))?;
            let view = vk::ImageViewCreateInfo::default()
                .image(handle.raw)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(whole(format));
            let view = device.own("vkCreateImageView", raw.create_image_view(&view, None))?;
            Ok(Self { view, handle, _memory: memory, extent })
        }
    }

    fn byte_count(&self) -> usize {
        self.extent.width as usize * self.extent.height as usize * PIXEL_BYTES
    }

    fn region(&self) -> [vk::BufferImageCopy; 1] {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        [vk::BufferImageCopy::default().image_subresource(layers).image_extent(self.extent)]
    }

    /// # Safety
    /// `commands` is being recorded on the image's device, and the image is a colour one in the layout `old`.
    unsafe fn change_layout(&self, commands: vk::CommandBuffer, old: ImageLayout, new: ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(old)
            .new_layout(new)
            .image(self.handle.raw)
            .subresource_range(whole(COLOR));
        let (raw, all) = (self.handle.device.raw(), vk::PipelineStageFlags::ALL_COMMANDS);
        // SAFETY: the caller's promise.
        unsafe { raw.cmd_pipeline_barrier(commands, all, all, vk::DependencyFlags::empty(), &[], &[], &[barrier]) };
    }

    /// The pixels of a colour attachment that has been drawn to.
    pub(super) fn read(&self) -> Result<Vec<u8>> {
        let (device, source) = (&self.handle.device, ImageLayout::TRANSFER_SRC_OPTIMAL);
        let pixels = device.buffer(&vec![0; self.byte_count()])?;
        // SAFETY: the draw left the image in this layout, and the buffer has room for it.
        device.submit(NO_TIMEOUT, |commands| unsafe {
            self.change_layout(commands, ImageLayout::COLOR_ATTACHMENT_OPTIMAL, source);
            device.raw().cmd_copy_image_to_buffer(commands, self.handle.raw, source, pixels.handle.raw, &self.region());
        })?;
        pixels.read()
    }
}

impl Device {
    /// Makes a texture of `[width, height]` from its rows, top first, with four bytes a pixel.
    ///
    /// # Errors
    /// When the bytes do not fit the size, or the size does not fit the device.
    pub fn texture(&self, size: [u32; 2], pixels: &[u8]) -> Result<Texture> {
        let image = Image::new(self, size, COLOR, Usage::SAMPLED | Usage::TRANSFER_DST)?;
        let (given, needed) = (pixels.len(), image.byte_count());
        require(given == needed, || format!("got {given} bytes of pixels, and a texture of {size:?} takes {needed}"))?;
        let (pixels, target) = (self.buffer(pixels)?, ImageLayout::TRANSFER_DST_OPTIMAL);
        // SAFETY: the image is new, and the buffer holds just its pixels.
        self.submit(NO_TIMEOUT, |commands| unsafe {
            image.change_layout(commands, ImageLayout::UNDEFINED, target);
            self.raw().cmd_copy_buffer_to_image(commands, pixels.handle.raw, image.handle.raw, target, &image.region());
            image.change_layout(commands, target, ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        })?;
        Ok(Texture(image))
    }

    /// Makes a sampler.
    ///
    /// # Errors
    /// When the driver fails.
    pub fn sampler(&self, filter: Filter) -> Result<Sampler> {
        let filter = if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let description = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
        // SAFETY: the description uses no feature.
        self.own("vkCreateSampler", unsafe { self.raw().create_sampler(&description, None) }).map(Sampler)
    }
}

impl Describe for Texture {
    fn device(&self) -> &Device {
        &self.0.handle.device
    }

    fn descriptor(&self, kind: SlotKind) -> Result<Option<Descriptor>> {
        let image = vk::DescriptorImageInfo::default()
            .image_view(self.0.view.raw)
            .image_layout(ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        Ok((kind == SlotKind::Texture).then_some(Descriptor::Image(image)))
    }
}

impl Describe for Sampler {
    fn device(&self) -> &Device {
        &self.0.device
    }

    fn descriptor(&self, kind: SlotKind) -> Result<Option<Descriptor>> {
        let sampler = vk::DescriptorImageInfo::default().sampler(self.0.raw);
        Ok((kind == SlotKind::Sampler).then_some(Descriptor::Image(sampler)))
    }
}
