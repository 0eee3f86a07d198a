//! Checks image types, and that an image instruction's coordinate, texel and optional operands fit its image.

use crate::ir::typing::Wanted;
use crate::ir::{Module, Operand, Type, TypeKind, Value};
use crate::spirv::{Class, Dim, Enumerated, ImageOperands, Op, StorageClass};
use crate::{Error, ErrorKind, Result};

/// The operands of a `TypeImage`.
#[derive(Clone, Copy)]
struct Image {
    ty: Type,
    component: Type,
    dim: Dim,
    depth: u32,
    arrayed: u32,
    multisampled: u32,
    /// 1 with a sampler, 2 without one, and 0 if either.
    sampled: u32,
}

/// How an instruction reaches texels.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}

/// An instruction's access, and whether it compares with a depth and whether it projects.
pub(super) fn access(op: Op) -> Option<(Access, bool, bool)> {
    Some(match op {
        Op::ImageSampleImplicitLod | Op::ImageSparseSampleImplicitLod => (Access::ImplicitLod, false, false),
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => (Access::ExplicitLod, false, false),
        Op::ImageSampleDrefImplicitLod | Op::ImageSparseSampleDrefImplicitLod => (Access::ImplicitLod, true, false),
        Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleDrefExplicitLod => (Access::ExplicitLod, true, false),
        Op::ImageSampleProjImplicitLod => (Access::ImplicitLod, false, true),
        Op::ImageSampleProjExplicitLod => (Access::ExplicitLod, false, true),
        Op::ImageSampleProjDrefImplicitLod => (Access::ImplicitLod, true, true),
        Op::ImageSampleProjDrefExplicitLod => (Access::ExplicitLod, true, true),
        Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather => {
            (Access::Gather, false, false)
        }
        Op::ImageFetch | Op::ImageSparseFetch => (Access::Fetch, false, false),
        Op::ImageRead | Op::ImageSparseRead => (Access::Read, false, false),
        Op::ImageWrite => (Access::Write, false, false),
        _ => return None,
    })
}

impl Image {
    /// The coordinates of a place within one layer.
    fn axes(self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// The coordinates of a texel. A cube's face and layer share one.
    fn texel_axes(self) -> u32 {
        if self.dim == Dim::Cube { 3 } else { self.axes() + self.arrayed }
    }

    fn has_levels(self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube) && self.multisampled == 0
    }
}

impl Module {
    /// An image type, or the one inside a sampled image's.
    fn image(&self, ty: Type) -> Result<Image> {
        let is_sampled = self.kind(ty) == TypeKind::Other(Op::TypeSampledImage);
        let ty = self.members(ty).next().filter(|_| is_sampled).unwrap_or(ty);
        match (self.kind(ty), self.type_operands(ty)) {
            (
                TypeKind::Other(Op::TypeImage),
                &[Operand::Type(component), dim, depth, arrayed, multisampled, sampled, ..],
            ) => {
                let [depth, arrayed, multisampled, sampled] =
                    [depth, arrayed, multisampled, sampled].map(Operand::payload);
                match depth.max(sampled) <= 2 && arrayed.max(multisampled) <= 1 {
                    true => Ok(Image { ty, component, dim: Dim(dim.payload()), depth, arrayed, multisampled, sampled }),
                    false => Err(self.wrong_type(ty, "0 to 2 for depth and sampled, and 0 or 1 for the two between")),
                }
            }
            _ => Err(self.wrong_type(ty, "an image of a type")),
        }
    }

    fn require_image(&self, image: Image, holds: bool, needed: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.wrong_type(image.ty, needed)) }
    }

    /// Checks a `TypeImage` or a `TypeSampledImage`.
    pub(super) fn check_image_type(&self, ty: Type) -> Result<()> {
        let image @ Image { component, dim, sampled, .. } = self.image(ty)?;
        let is_scalar = self.class(component).meets(Class::NUMBER) && self.scalar(component) == component;
        self.require_image(image, is_scalar || component == Type::VOID, "an image of scalar numbers or of `void`")?;
        self.require_image(image, dim != Dim::SubpassData || sampled == 2, "subpass data without a sampler")?;
        let is_inner = self.members(ty).next() == Some(image.ty);
        self.require_image(image, !is_inner || sampled != 2, "an image that can be sampled")
    }

    pub(super) fn check_image_access(&self, op: Op, ty: Type, operands: &[Operand]) -> Result<()> {
        let (Some((access, compares, projects)), [Operand::Value(image), Operand::Value(coordinate), ..]) =
            (access(op), operands)
        else {
            return Ok(());
        };
        let image @ Image { dim, multisampled, sampled, .. } = self.image(self.type_of(*image))?;
        let (fits, needed) = match access {
            Access::Fetch => (dim != Dim::Cube && sampled == 1, "an image for a sampler, and no cube"),
            Access::Read => (sampled != 1 && dim != Dim::TileImageDataEXT, "a storage image"),
            Access::Write => (sampled != 1 && dim != Dim::SubpassData, "a storage image"),
            Access::Gather => {
                (matches!(dim, Dim::Dim2D | Dim::Cube | Dim::Rect) && multisampled == 0, "a 2D image or a cube")
            }
            _ if dim == Dim::Buffer => (false, "an image that is no buffer, since those can only be fetched from"),
            _ if projects => (multisampled + image.arrayed == 0 && dim != Dim::Cube, "one layer, and no cube"),
            _ => (multisampled == 0, "an image with one sample"),
        };
        self.require_image(image, fits, needed)?;

        let (class, axes) = match access {
            Access::Read | Access::Write => (Class::INT, image.texel_axes()),
            Access::Fetch => (Class::INT, image.axes() + image.arrayed),
            // OpenCL's images, which leave their components open, can be sampled at integers.
            Access::ExplicitLod if image.component == Type::VOID => (Class::NUMBER, image.axes() + image.arrayed),
            _ => (Class::FLOAT, image.axes() + image.arrayed + u32::from(projects)),
        };
        self.expect_lanes(*coordinate, class, axes..=u32::MAX)?;

        let texel = match (access, self.type_operands(ty)) {
            (Access::Write, _) => operands[2].value().map_or(ty, |texel| self.type_of(texel)),
            _ if op.signature().is_some_and(|signature| signature.result == crate::spirv::Term::Numbers) => ty,
            (_, &[Operand::Type(code), Operand::Type(texel)]) if matches!(self.kind(code), TypeKind::Int { .. }) => {
                texel
            }
            _ => return Err(self.wrong_result(ty, "a struct of an integer and a texel")),
        };
        let (lanes, shape) = match access {
            Access::Read | Access::Write => (self.lanes(texel).filter(|&lanes| lanes <= 4), "up to 4"),
            _ if compares || image.component == Type::VOID && image.depth == 1 && self.lanes(texel).is_none() => {
                (None, "one")
            }
            _ => (Some(4), "4"),
        };
        let is_of_component = image.component == Type::VOID || self.scalar(texel) == image.component;
        if self.lanes(texel) != lanes || !is_of_component || !self.class(texel).meets(Class::NUMBER) {
            return Err(self.wrong_type(texel, format_args!("a texel of {shape} `{}`", self.display(image.component))));
        }
        self.check_image_operands(image, access, operands)
    }

    fn check_image_operands(&self, image: Image, access: Access, operands: &[Operand]) -> Result<()> {
        let mut rest = operands.iter().skip_while(|operand| !matches!(operand, Operand::Enum(..)));
        let mask = rest.next().and_then(|mask| mask.enumerant()).unwrap_or(ImageOperands::None);
        let has = |bit| mask.contains(bit);
        let is_by_texel = matches!(access, Access::Fetch | Access::Read | Access::Write);
        let misfit =
            |needed| Err(Error::mismatch(ErrorKind::Operands, format_args!("the image operands `{mask:?}`"), needed));
        if access == Access::ExplicitLod && has(ImageOperands::Lod) == has(ImageOperands::Grad) {
            return misfit("either `Lod` or `Grad`");
        } else if has(ImageOperands::Sample) != (image.multisampled == 1) {
            return misfit("`Sample` if, and only if, the image has several");
        }
        for bit in ImageOperands::KIND.parts(mask.word()).map(ImageOperands) {
            let (applies, class, lanes) = match bit {
                ImageOperands::Bias => {
                    (matches!(access, Access::ImplicitLod | Access::Gather) && image.has_levels(), Class::FLOAT, 1)
                }
                ImageOperands::Lod => (
                    access != Access::ImplicitLod && image.has_levels(),
                    if is_by_texel { Class::INT } else { Class::FLOAT },
                    1,
                ),
                ImageOperands::Grad => (access == Access::ExplicitLod, Class::FLOAT, image.axes()),
                ImageOperands::ConstOffset | ImageOperands::Offset => {
                    (image.dim != Dim::Cube, Class::INT, image.axes())
                }
                ImageOperands::ConstOffsets | ImageOperands::Offsets => {
                    (access == Access::Gather && image.dim != Dim::Cube, Class::OTHER, 1)
                }
                ImageOperands::Sample => (is_by_texel, Class::INT, 1),
                ImageOperands::MinLod => {
                    ((access == Access::ImplicitLod || has(ImageOperands::Grad)) && image.has_levels(), Class::FLOAT, 1)
                }
                ImageOperands::MakeTexelAvailable => {
                    (access == Access::Write && has(ImageOperands::NonPrivateTexel), Class::INT, 1)
                }
                ImageOperands::MakeTexelVisible => {
                    (access == Access::Read && has(ImageOperands::NonPrivateTexel), Class::INT, 1)
                }
                _ => continue,
            };
            if !applies {
                return misfit("ones that suit this instruction and its image");
            }
            for &parameter in rest.by_ref().take(if bit == ImageOperands::Grad { 2 } else { 1 }) {
                let parameter = parameter.value().ok_or_else(|| self.wrong_kind(parameter, "a value"))?;
                self.expect_lanes(parameter, class, lanes..=lanes)?;
                if matches!(bit, ImageOperands::ConstOffset | ImageOperands::ConstOffsets) {
                    self.expect_constant(parameter)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_image_query(&self, op: Op, ty: Type, image: Value, second: Value) -> Result<()> {
        let image = self.image(self.type_of(image))?;
        let size_axes = image.arrayed + if image.dim == Dim::Cube { 2 } else { image.axes() };
        let (fits, needed, class, lanes) = match op {
            Op::ImageQuerySize => {
                let has_one_level = !image.has_levels() || image.sampled != 1;
                (has_one_level && image.dim != Dim::SubpassData, "an image with one level", Class::INT, size_axes)
            }
            Op::ImageQuerySizeLod => (image.has_levels(), "an image with levels", Class::INT, size_axes),
            Op::ImageQueryLevels => (image.has_levels(), "an image with levels", Class::INT, 1),
            Op::ImageQuerySamples => (image.multisampled == 1, "an image with several samples", Class::INT, 1),
            _ => {
                self.expect_lanes(second, Class::FLOAT, image.axes()..=u32::MAX)?;
                (image.has_levels(), "an image with levels", Class::FLOAT, 2)
            }
        };
        self.require_image(image, fits, needed)?;
        match self.class(ty).meets(class) && self.lanes(ty).unwrap_or(1) == lanes {
            true => Ok(()),
            false => Err(self.wrong_result(ty, format_args!("{class} ({lanes} of them)"))),
        }
    }

    pub(super) fn check_texel_pointer(&self, ty: Type, pointer: Value, coordinate: Value) -> Result<()> {
        let Some(pointee) = self.pointee(self.type_of(pointer)) else { return Ok(()) };
        let image = self.image(pointee)?;
        self.require_image(image, image.ty == pointee && image.dim != Dim::SubpassData, "a storage image")?;
        self.expect_lanes(coordinate, Class::INT, image.texel_axes()..=image.texel_axes())?;
        // Atomics on vectors of halves point into images of scalars.
        let texel = self.pointee(ty).filter(|&texel| self.scalar(texel) == Type::F16).unwrap_or(image.component);
        self.expect_result(ty, Wanted::Pointer(self.pointee(ty).map(|_| StorageClass::Image), texel))
    }

    pub(super) fn expect_lanes(&self, value: Value, class: Class, lanes: core::ops::RangeInclusive<u32>) -> Result<()> {
        let ty = self.type_of(value);
        if self.class(ty).meets(class) && lanes.contains(&self.lanes(ty).unwrap_or(1)) {
            return Ok(());
        }
        let count = match lanes.into_inner() {
            (least, u32::MAX) => format!("{least} or more"),
            (least, most) if least < most => format!("{least} to {most}"),
            (least, _) => format!("{least}"),
        };
        Err(match class {
            Class::OTHER => self.wrong_value(value, "an array of offsets"),
            _ => self.wrong_value(value, format_args!("{class} ({count} of them)")),
        })
    }
}
