//! Graphics pipelines, which draw triangles offscreen.

use std::time::Duration;

use ash::ext::mesh_shader;
use ash::vk::{self, ImageLayout, ImageUsageFlags as Usage, ShaderStageFlags};

use super::Buffer;
use super::device::{Device, Owned};
use super::graphics_images::{COLOR, DEPTH, Image};
use super::layout::{Bound, Interface, Layout};
use super::shader::{Shader, Stage};
use crate::DriverError;
use crate::shared::{Result, require, require_same_device};

/// The format of an attribute, by its number of floats less one.
const ATTRIBUTE_FORMATS: [vk::Format; 4] =
    [vk::Format::R32_SFLOAT, vk::Format::R32G32_SFLOAT, vk::Format::R32G32B32_SFLOAT, vk::Format::R32G32B32A32_SFLOAT];

/// The shaders that make a pipeline's triangles.
#[derive(Clone, Copy, Debug)]
pub enum Stages<'a> {
    /// A vertex shader. Each three vertices are a triangle.
    Vertex {
        /// The shader.
        vertex: Shader<'a>,
        /// How many floats each of its inputs has, by location. A vertex is these, end to end.
        attributes: &'a [u32],
    },
    /// A mesh shader, which needs `VK_EXT_mesh_shader`.
    Mesh {
        /// The shader that launches it, if one does.
        task: Option<Shader<'a>>,
        /// The shader.
        mesh: Shader<'a>,
    },
}

/// What to draw.
#[derive(Clone, Copy)]
pub enum Draw<'a> {
    /// So many vertices, from a buffer if the vertex shader has attributes.
    Vertices(u32, Option<&'a Buffer>),
    /// So many workgroups of the task shader, or else of the mesh shader.
    Meshes([u32; 3]),
}

/// Compiled shaders that draw to one colour attachment. The nearest fragment wins, and of equals the latest.
pub struct GraphicsPipeline {
    handle: Owned<vk::Pipeline>,
    pass: Owned<vk::RenderPass>,
    layout: Layout,
    /// The bytes in a vertex; `None` for a mesh pipeline.
    stride: Option<u32>,
}

impl Device {
    /// Has the driver compile a graphics pipeline.
    ///
    /// # Safety
    /// As for [`compute_pipeline`](Self::compute_pipeline), for each shader. Each stage's outputs also cover the
    /// next one's inputs.
    ///
    /// # Errors
    /// When the interface exceeds the device's limits, or the layer or the driver refuses a shader.
    pub unsafe fn graphics_pipeline(
        &self,
        stages: &Stages<'_>,
        fragment: &Shader<'_>,
        interface: &Interface<'_>,
    ) -> Result<GraphicsPipeline> {
        let (mut shaders, mut attributes, mut stride) = (vec![(ShaderStageFlags::FRAGMENT, fragment)], vec![], None);
        match stages {
            Stages::Vertex { vertex, attributes: lengths } => {
                shaders.push((ShaderStageFlags::VERTEX, vertex));
                let offset = stride.insert(0);
                for (location, &floats) in (0..).zip(*lengths) {
                    require((1..=4).contains(&floats), || format!("an attribute has {floats} floats, and not 1 to 4"))?;
                    let format = ATTRIBUTE_FORMATS[floats as usize - 1];
                    attributes.push(vk::VertexInputAttributeDescription {
                        location,
                        binding: 0,
                        format,
                        offset: *offset,
                    });
                    *offset += floats * 4;
                }
            }
            Stages::Mesh { task, mesh } => {
                self.require_extension(mesh_shader::NAME)?;
                shaders.push((ShaderStageFlags::MESH_EXT, mesh));
                shaders.extend(task.as_ref().map(|task| (ShaderStageFlags::TASK_EXT, task)));
            }
        }
        let (layout, pass) = (Layout::new(self, interface)?, self.render_pass()?);
        // SAFETY: the caller's promise.
        let modules = shaders.iter().map(|(_, shader)| unsafe { Stage::new(self, shader) });
        let modules = modules.collect::<Result<Vec<_>>>()?;
        let constants: Vec<_> = modules.iter().map(Stage::specialization).collect();
        let describe =
            |index: usize| modules[index].description(shaders[index].0).specialization_info(&constants[index]);
        let stages: Vec<_> = (0..modules.len()).map(describe).collect();

        let binding = stride.filter(|&bytes| bytes > 0);
        let binding = binding.map(|bytes| vk::VertexInputBindingDescription::default().stride(bytes));
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(binding.as_slice())
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let channels =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&channels);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let description = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout.handle.raw)
            .render_pass(pass.raw);
        // SAFETY: the caller's promise.
        let made = unsafe { self.raw().create_graphics_pipelines(vk::PipelineCache::null(), &[description], None) };
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, status)| status);
        Ok(GraphicsPipeline { handle: self.own("vkCreateGraphicsPipelines", made)?, pass, layout, stride })
    }

    /// A pass that clears a colour and a depth attachment, and draws to them.
    fn render_pass(&self) -> Result<Owned<vk::RenderPass>> {
        let adapter = self.adapter();
        // SAFETY: the physical device is this instance's.
        let families = unsafe { adapter.instance.raw.get_physical_device_queue_family_properties(adapter.physical) };
        if !families[adapter.queue_family as usize].queue_flags.contains(vk::QueueFlags::GRAPHICS) {
            return Err(adapter.lacks("graphics".to_owned()));
        }
        let color = vk::AttachmentReference { attachment: 0, layout: ImageLayout::COLOR_ATTACHMENT_OPTIMAL };
        let depth = vk::AttachmentReference { attachment: 1, layout: ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
        let attachments = [(COLOR, color), (DEPTH, depth)].map(|(format, reference)| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
                .final_layout(reference.layout)
        });
        let colors = [color];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors).depth_stencil_attachment(&depth)];
        let description = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: every device that draws has both formats.
        self.own("vkCreateRenderPass", unsafe { self.raw().create_render_pass(&description, None) })
    }
}

impl GraphicsPipeline {
    /// Draws on transparent black of `[width, height]`, and gives the rows, top first, with four bytes a pixel.
    ///
    /// # Errors
    /// When what is given does not fit the pipeline, a limit is exceeded, the driver fails, or the work outlasts
    /// `timeout`.
    pub fn draw(
        &self,
        draw: Draw<'_>,
        resources: &[Bound<'_>],
        push_constants: &[u8],
        size @ [width, height]: [u32; 2],
        timeout: Duration,
    ) -> Result<Vec<u8>> {
        self.check(draw)?;
        let (device, raw) = (&self.handle.device, self.handle.device.raw());
        let arguments = self.layout.arguments(resources, push_constants)?;
        let color = Image::new(device, size, COLOR, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC)?;
        let depth = Image::new(device, size, DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT)?;
        let views = [color.view.raw, depth.view.raw];
        let frame = vk::FramebufferCreateInfo::default().render_pass(self.pass.raw).attachments(&views).layers(1);
        // SAFETY: the images are of this size, and of the pass's formats.
        let frame = unsafe { raw.create_framebuffer(&frame.width(width).height(height), None) };
        let frame = device.own("vkCreateFramebuffer", frame)?;

        let area = vk::Rect2D::from(vk::Extent2D { width, height });
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        let farthest = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let clears = [vk::ClearValue::default(), farthest];
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass.raw)
            .framebuffer(frame.raw)
            .render_area(area)
            .clear_values(&clears);
        // SAFETY: all belongs to this device and outlives the wait, the draw fits the pipeline, and the pipeline's
        // maker answers for the shaders.
        device.submit(timeout, |commands| unsafe {
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            raw.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.handle.raw);
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            arguments.bind(commands, vk::PipelineBindPoint::GRAPHICS);
            match draw {
                Draw::Vertices(count, buffer) => {
                    if let Some(buffer) = buffer {
                        raw.cmd_bind_vertex_buffers(commands, 0, &[buffer.handle.raw], &[0]);
                    }
                    raw.cmd_draw(commands, count, 1, 0, 0);
                }
                Draw::Meshes([x, y, z]) => {
                    mesh_shader::Device::new(&device.adapter().instance.raw, raw)
                        .cmd_draw_mesh_tasks(commands, x, y, z);
                }
            }
            raw.cmd_end_render_pass(commands);
        })?;
        color.read()
    }

    fn check(&self, draw: Draw<'_>) -> Result<()> {
        let device = &self.handle.device;
        match (draw, self.stride) {
            (Draw::Vertices(count, buffer), Some(stride)) => {
                buffer.map_or(Ok(()), |buffer| require_same_device(&*device.0, &*buffer.handle.device.0))?;
                let (given, needed) =
                    (buffer.map_or(0, |buffer| buffer.size as u64), u64::from(count) * u64::from(stride));
                require(given >= needed && (buffer.is_some() || stride == 0), || {
                    format!("got {given} bytes of vertices, and {count} of them take {needed}")
                })
            }
            (Draw::Meshes(groups), None) => {
                let (adapter, mut limits) = (device.adapter(), vk::PhysicalDeviceMeshShaderPropertiesEXT::default());
                let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
                // SAFETY: the device has the extension, or there would be no mesh pipeline.
                unsafe { adapter.instance.raw.get_physical_device_properties2(adapter.physical, &mut properties) };
                for (axis, count) in groups.into_iter().enumerate() {
                    let limit = limits.max_task_work_group_count[axis].min(limits.max_mesh_work_group_count[axis]);
                    adapter.require_at_most(limit, count.into(), "workgroups along one axis")?;
                }
                let total = groups.into_iter().fold(1, |total: u64, count| total.saturating_mul(count.into()));
                let limit = limits.max_task_work_group_total_count.min(limits.max_mesh_work_group_total_count);
                adapter.require_at_most(limit, total, "workgroups in a draw")
            }
            (_, Some(_)) => Err(DriverError::BadArgument("a vertex pipeline draws no meshes".to_owned())),
            (_, None) => Err(DriverError::BadArgument("a mesh pipeline draws no vertices".to_owned())),
        }
    }
}
