//! An entry point that is ready to run, and what a run has to tell.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use spirvgen::GlobalsBuffer;
use spirvgen::ir::{LayoutRules, Layouts};
use spirvgen::reflect::Shape;
use spirvgen::spirv::StorageClass;

use crate::driver::Pipeline;
use crate::error::misfit;
use crate::launch::{Bound, Launch, Passed};
use crate::{Arguments, Buffer, Constant, Program, Result};

/// What a dispatch has to tell, beyond its buffers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How long it took by the device's own clock, if that has one. A driver may compile during the first dispatch.
    pub time: Option<Duration>,
    /// The instructions that the interpreter ran.
    pub steps: Option<u64>,
    /// What the kernel printed on the interpreter.
    pub printed: String,
    /// A test's result.
    pub returned: u16,
}

/// What a parameter takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Value(u64),
    Buffer,
    Workgroup,
}

/// An entry point that a device has compiled. The module's globals keep their values from one dispatch to the next.
pub struct Kernel {
    program: Program,
    entry: usize,
    constants: Vec<Constant>,
    wanted: Vec<Wanted>,
    globals: Option<(u32, u32, Buffer)>,
    /// Only sizes of workgroup memory settle constants, so there is nearly always one.
    pipelines: RefCell<Vec<Variant>>,
}

/// A pipeline, with the constants that its arguments settled.
type Variant = (Vec<Constant>, Rc<dyn Pipeline>);

fn globals_buffer(globals: &GlobalsBuffer) -> Result<(u32, u32, Buffer)> {
    let buffer = Buffer::new(&globals.contents);
    for offset in globals.relocations.iter().map(|&offset| offset as usize) {
        let inside = bytemuck::pod_read_unaligned::<u64>(&globals.contents[offset..][..size_of::<u64>()]);
        buffer.link(offset, &buffer, inside)?;
    }
    Ok((globals.set, globals.binding, buffer))
}

impl Kernel {
    pub(crate) fn new(program: &Program, entry: usize, constants: &[Constant]) -> Result<Self> {
        let (module, compiled) = (&*program.0.source, program.compiled());
        let (described, mut layouts) = (&module.entry_points()[entry], None);
        let mut size = |ty| {
            let extent = layouts.get_or_insert_with(|| Layouts::new(module, LayoutRules::C)).extent(module, ty);
            let unknown =
                || misfit(format_args!("a parameter of type `{}`", module.display(ty)), "a pointer or plain data");
            extent.map(|extent| Wanted::Value(extent.size)).ok_or_else(unknown)
        };
        let types = module.parameters(described.function).iter().map(|&parameter| module.type_of(parameter));
        let wanted = types.map(|ty| match module.storage_class(ty) {
            Some(StorageClass::Workgroup) => Ok(Wanted::Workgroup),
            // How OpenCL passes a struct.
            Some(StorageClass::Function) => size(module.pointee(ty).unwrap_or(ty)),
            Some(_) => Ok(Wanted::Buffer),
            None => size(ty),
        });
        let result = (described.is_test && compiled.is_some()).then_some(Ok(Wanted::Buffer));
        let wanted: Vec<_> = wanted.chain(result).collect::<Result<_>>()?;
        let globals = compiled.and_then(|compiled| compiled.globals()).map(globals_buffer).transpose()?;
        let (program, constants) = (program.clone(), constants.to_vec());
        let kernel = Self { program, entry, constants, wanted, globals, pipelines: RefCell::default() };
        if !kernel.wanted.contains(&Wanted::Workgroup) {
            kernel.pipeline(Vec::new())?;
        }
        Ok(kernel)
    }

    /// Runs so many workgroups along each axis, and waits for them.
    ///
    /// # Errors
    /// When the arguments do not fit, the interpreter finds a fault, or the driver fails or runs out of time.
    pub fn dispatch(&self, groups: [u32; 3], arguments: Arguments<'_>) -> Result<Report> {
        let Arguments { mut launch, outputs } = arguments;
        self.check(&launch)?;
        launch.groups = groups;
        let mut settled = Vec::new();
        match self.program.compiled() {
            Some(compiled) => settled = launch.place(compiled.parameters(self.entry))?,
            None => launch.is_test = self.program.0.source.entry_points()[self.entry].is_test,
        }
        launch.bindings.extend(self.globals.clone().map(|(set, binding, buffer)| Bound { set, binding, buffer }));
        let pipeline = self.pipeline(settled)?;
        launch.settle(&pipeline.space())?;
        let report = pipeline.run(&launch)?;
        for (buffer, output) in outputs {
            output.copy_from_slice(&buffer.bytes()?);
        }
        Ok(report)
    }

    fn check(&self, launch: &Launch) -> Result<()> {
        let module = &*self.program.0.source;
        let entry = &module.entry_points()[self.entry];
        let (name, given, needed) = (module.text(entry.name), launch.parameters.len(), self.wanted.len());
        if given != needed {
            return Err(misfit(format_args!("{given} arguments for {name:?}"), needed));
        }
        let describe = |kind| match kind {
            Wanted::Value(size) => format!("a value of {size} bytes"),
            Wanted::Buffer => "a buffer".into(),
            Wanted::Workgroup => "workgroup memory".into(),
        };
        for ((passed, &wanted), &parameter) in
            launch.parameters.iter().zip(&self.wanted).zip(module.parameters(entry.function))
        {
            let kind = match passed {
                Passed::Value(bytes) => Wanted::Value(bytes.len() as u64),
                Passed::Buffer(_) => Wanted::Buffer,
                Passed::Workgroup(_) => Wanted::Workgroup,
            };
            if kind != wanted {
                let (parameter, ty) = (module.display(parameter), module.display(module.type_of(parameter)));
                return Err(misfit(format_args!("{} for `{parameter}: {ty}`", describe(kind)), describe(wanted)));
            }
        }
        for &Bound { set, binding, .. } in &launch.bindings {
            let declared = &self.program.0.executable.reflection().bindings;
            if !declared.iter().any(|declared| (declared.set, declared.binding) == (set, binding)) {
                return Err(misfit(
                    format_args!("a buffer for set {set}, binding {binding}"),
                    "a binding of the module",
                ));
            }
        }
        Ok(())
    }

    fn pipeline(&self, settled: Vec<Constant>) -> Result<Rc<dyn Pipeline>> {
        if let Some((_, pipeline)) = self.pipelines.borrow().iter().find(|(key, _)| *key == settled) {
            return Ok(Rc::clone(pipeline));
        }
        let (contents, mut constants) = (&*self.program.0, Vec::<Constant>::new());
        // The last value for an id counts, at the size that the constant has after lowering.
        for &given in self.constants.iter().chain(&settled).rev() {
            let reflection = contents.executable.reflection();
            let declared = reflection.specialization_constants.iter().find(|declared| declared.id == given.id);
            if let Some(ty) = declared.map(|declared| &reflection[declared.ty])
                && constants.iter().all(|later| later.id != given.id)
            {
                constants.push(match ty.shape {
                    Shape::Bool => Constant { bits: (given.bits != 0).into(), size: 0, ..given },
                    _ => Constant { size: ty.size.map_or(given.size, |size| size.min(8) as usize), ..given },
                });
            }
        }
        let pipeline: Rc<dyn Pipeline> =
            contents.device.driver.pipeline(&contents.executable, self.entry, &constants)?.into();
        self.pipelines.borrow_mut().push((settled, Rc::clone(&pipeline)));
        Ok(pipeline)
    }
}
