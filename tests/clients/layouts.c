// Compiles only if the numbers in the fakes of Windows' calls are those of MinGW's headers.
#define COBJMACROS
#include <windows.h>

#include <cfgmgr32.h>
#include <dxgi.h>
#include <stddef.h>

#define SAME(a, b) _Static_assert((a) == (b), #a)

SAME(offsetof(DXGI_ADAPTER_DESC, AdapterLuid), 272 + 3 * sizeof(void *));
SAME(sizeof(DXGI_ADAPTER_DESC), 280 + 3 * sizeof(void *));
SAME(offsetof(IDXGIFactoryVtbl, Release), 2 * sizeof(void *));
SAME(offsetof(IDXGIFactoryVtbl, EnumAdapters), 7 * sizeof(void *));
SAME(offsetof(IDXGIAdapterVtbl, GetDesc), 8 * sizeof(void *));
SAME((DWORD)DXGI_ERROR_NOT_FOUND, 0x887A0002);

SAME(CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT, 0x300);
SAME(CM_DRP_DEVICEDESC, 1);
SAME(CM_DRP_CLASSGUID, 9);
SAME(CM_REGISTRY_SOFTWARE, 1);
SAME(RegDisposition_OpenExisting, 1);
SAME(CR_NO_SUCH_DEVNODE, 0x0D);
SAME(CR_BUFFER_SMALL, 0x1A);
SAME(DN_NEED_RESTART, 0x100);
SAME(DN_HAS_PROBLEM, 0x400);
SAME(CM_PROB_NEED_RESTART, 14);
SAME(CM_PROB_DISABLED, 22);

int main(void) { return 0; }
