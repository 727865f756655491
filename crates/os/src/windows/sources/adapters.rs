//! The drivers that the graphics kernel knows for its adapters.

use crate::prelude::*;
use crate::windows::library::system_library;
use crate::windows::{Problem, wide};
use core::mem::offset_of;
use windows_sys::Wdk::Graphics::Direct3D::*;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Registry::{REG_MULTI_SZ, REG_SZ};

system_library! {
    Kernel = "gdi32.dll" {
        D3DKMTEnumAdapters2(*mut D3DKMT_ENUMADAPTERS2) -> NTSTATUS;
        D3DKMTQueryAdapterInfo(*mut D3DKMT_QUERYADAPTERINFO) -> NTSTATUS;
        D3DKMTCloseAdapter(*const D3DKMT_CLOSEADAPTER) -> NTSTATUS;
    }
}

/// An adapter can arrive between the question for the count and that for the list.
const ATTEMPTS: usize = 4;
const MOST_ADAPTERS: u32 = 4096;
const LONGEST_PATH_IN_BYTES: u32 = 1 << 16;
const TRANSLATE_PATH: u32 = 1;

#[derive(Clone)]
pub struct Driver {
    pub adapter: LUID,
    pub library: String,
}

/// `value` is the name of the registry value that has the library.
pub fn drivers(value: &str) -> Result<Vec<Driver>, Problem> {
    let (kernel, mut drivers) = (Kernel::load()?, Vec::new());
    for D3DKMT_ADAPTERINFO { hAdapter: handle, AdapterLuid: adapter, .. } in
        kernel.open_adapters()?
    {
        // Some of AMD's drivers wrote a list of strings.
        let library =
            [REG_SZ, REG_MULTI_SZ].into_iter().find_map(|kind| kernel.read(handle, value, kind));
        drivers.extend(library.map(|library| Driver { adapter, library }));
        // SAFETY: the enumeration opened it.
        unsafe { (kernel.D3DKMTCloseAdapter)(&D3DKMT_CLOSEADAPTER { hAdapter: handle }) };
    }
    Ok(drivers)
}

impl Kernel {
    fn open_adapters(&self) -> Result<Vec<D3DKMT_ADAPTERINFO>, Problem> {
        let mut status = STATUS_BUFFER_TOO_SMALL;
        for _ in 0..ATTEMPTS {
            let mut request = D3DKMT_ENUMADAPTERS2::default();
            // SAFETY: without a list, it gives only the count.
            status = unsafe { (self.D3DKMTEnumAdapters2)(&mut request) };
            request.NumAdapters = request.NumAdapters.min(MOST_ADAPTERS);
            let mut adapters = vec![D3DKMT_ADAPTERINFO::default(); request.NumAdapters as usize];
            if status >= 0 && !adapters.is_empty() {
                request.pAdapters = adapters.as_mut_ptr();
                // SAFETY: a list of the length given.
                status = unsafe { (self.D3DKMTEnumAdapters2)(&mut request) };
                adapters.truncate(request.NumAdapters as usize);
            }
            match status {
                0.. => return Ok(adapters),
                STATUS_BUFFER_TOO_SMALL => {}
                _ => break,
            }
        }
        Err(Problem::Failed("D3DKMTEnumAdapters2", status as u32))
    }

    /// The first string of a value in the adapter's key, with its path translated for this process.
    fn read(&self, adapter: u32, value: &str, kind: u32) -> Option<String> {
        type Query = D3DDDI_QUERYREGISTRY_INFO;
        let mut query = Query {
            QueryType: D3DDDI_QUERYREGISTRY_ADAPTERKEY,
            ValueType: kind,
            ..Query::default()
        };
        query.QueryFlags.Anonymous.Value = TRANSLATE_PATH;
        query.ValueName.iter_mut().zip(wide::encode(value)).for_each(|(place, unit)| *place = unit);

        let mut room = 0;
        for _ in 0..ATTEMPTS {
            // The answer runs on past the structure's end, into those that follow.
            let mut buffer = vec![Query::default(); 2 + room / size_of::<Query>()];
            buffer[0] = query;
            let mut request = D3DKMT_QUERYADAPTERINFO {
                hAdapter: adapter,
                Type: KMTQAITYPE_QUERYREGISTRY,
                pPrivateDriverData: buffer.as_mut_ptr().cast(),
                PrivateDriverDataSize: (size_of::<Query>() + room) as u32,
            };
            // SAFETY: a buffer of more than the size given.
            if unsafe { (self.D3DKMTQueryAdapterInfo)(&mut request) } < 0 {
                return None;
            }
            let size = buffer[0].OutputValueSize.min(LONGEST_PATH_IN_BYTES) as usize;
            match buffer[0].Status {
                D3DDDI_QUERYREGISTRY_STATUS_BUFFER_OVERFLOW => room = size,
                D3DDDI_QUERYREGISTRY_STATUS_SUCCESS => {
                    // SAFETY: within the buffer, and any bits are text.
                    let text = wide::decode(unsafe {
                        let start = buffer.as_ptr().byte_add(offset_of!(Query, Anonymous));
                        core::slice::from_raw_parts(
                            start.cast(),
                            size.min(room + size_of::<u64>()) / 2,
                        )
                    });
                    return Some(text).filter(|text| !text.is_empty());
                }
                _ => break,
            }
        }
        None
    }
}
